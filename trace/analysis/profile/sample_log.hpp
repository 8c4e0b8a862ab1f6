#pragma once

#include <optional>
#include <vector>

#include "trace/analysis/profile/profile.hpp"
#include "trace/analysis/profile/request_times.hpp"
#include "trace/analysis/window.hpp"

namespace loopscope::trace {

/// Every stack sample in a window, with its lines, for the outputs that need more than totals. Memory is
/// bounded: past `most_samples`, equal samples that lie close together become one, so totals stay exact.
class SampleLog final : public EventSink {
 public:
  static constexpr std::size_t most_samples = std::size_t{1} << 19;
  static constexpr ProfileBuilder::Limits limits{
      .functions = std::size_t{1} << 16, .nodes = std::size_t{1} << 18, .keeps_lines = true};

  struct Sample {
    Time time{};  ///< when it was taken, or the first of those that it stands for
    Duration weight{};
    ThreadId thread;
    std::uint32_t node = 0;  ///< of its stack_with_placeholder, in calls()
    std::uint32_t count = 1;
    std::optional<Phase> phase;
    Activity activity = Activity::native;
    std::uint16_t route = 0;  ///< in routes()
  };

  explicit SampleLog(Window window = {}) : window_(window) {}

  void on_event(const Event& event) override;

  /// Its `functions` are frames: one for each line that was seen. It has no moments.
  const Profile& calls() const { return calls_.profile(); }
  /// Each as route_label gives it. The first is for no request.
  const std::vector<Request>& routes() const { return routes_; }
  /// In order of time.
  const std::vector<Sample>& samples() const { return samples_; }
  /// The time within which samples may have been merged. Zero while none has been.
  Duration resolution() const { return resolution_; }
  /// The time of the samples whose inner calls found no room in calls(), and so count toward a caller.
  Duration truncated() const { return truncated_; }

 private:
  std::uint16_t number_of_route(const std::optional<Request>& request);
  void make_room();
  void merge_within_resolution();

  Window window_;
  ProfileBuilder calls_{limits};
  std::vector<Request> routes_{route_label(std::nullopt)};
  std::map<Request, std::uint16_t> route_numbers_;
  std::vector<Sample> samples_;
  std::size_t capacity_ = most_samples;
  Duration resolution_{};
  Duration truncated_{};
};

}  // namespace loopscope::trace
