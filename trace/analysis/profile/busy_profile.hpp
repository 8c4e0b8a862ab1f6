#pragma once

#include <map>
#include <string>

#include "trace/analysis/profile/request_times.hpp"

namespace loopscope::trace {

/// Adds up one loop's samples by function, by package and by route, in bounded space.
class BusyProfile {
 public:
  /// At this many, the lighter half is forgotten.
  static constexpr std::size_t max_functions = 8192;
  static constexpr std::size_t max_packages = 1024;
  /// A report keeps this many of the heaviest functions by each of their three times.
  static constexpr std::size_t reported_functions = 150;

  void add(const StackSample& sample);
  ProfileReport report() const;

 private:
  struct Times {
    Duration self{}, own{}, total{};
    std::uint64_t last_sample = 0;  ///< so that a recursion counts once toward the total
    std::map<std::uint32_t, Duration> own_by_line;
  };

  /// Counts the current sample toward the total.
  Times& visit(Times& times, Duration weight) const;
  void add_functions(const StackSample& sample, Duration weight);
  void add_packages(const Stack& stack, Duration weight);
  void forget_lighter_half();

  ProfileReport totals_;
  ByFunction<Times> functions_;
  std::map<std::pair<Frame::Owner, std::string>, Times> packages_;
  RequestTimes requests_;
};

/// The package or the native library that a dependency's frame is in. Empty for any other frame, and for
/// generated code, which has no file.
std::string_view package_of(const Frame& frame);

}  // namespace loopscope::trace
