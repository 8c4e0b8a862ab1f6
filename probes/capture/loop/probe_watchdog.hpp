#pragma once

#include <cstdint>
#include <optional>

namespace loopscope::probes {

/// A loop whose probes never fire would look idle. This checks them against the loop's own count.
class ProbeWatchdog {
 public:
  /// Call it for each record, and whenever records may have been lost.
  void restart() { *this = {}; }

  /// Call it at each reading. The records of what one reading shows have all come by the next.
  void update(std::optional<std::uint64_t> iterations) {
    constexpr std::uint64_t whole_iteration = 2;
    has_expired_ = first_ && last_ >= *first_ + whole_iteration;
    last_ = iterations;
    if (!first_) first_ = iterations;
  }

  bool has_expired() const { return has_expired_; }

 private:
  std::optional<std::uint64_t> first_;  ///< the count at the first reading since the last record
  std::optional<std::uint64_t> last_;
  bool has_expired_ = false;
};

}  // namespace loopscope::probes
