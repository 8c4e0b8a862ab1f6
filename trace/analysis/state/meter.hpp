#pragma once

#include <deque>

#include "trace/analysis/status.hpp"

namespace loopscope::trace {

/// One loop, over the interval between the last two statuses.
struct LoopGauge {
  LoopStatus now;
  bool sampled = false;
  std::optional<double> utilization;
  std::array<double, phase_names.size()> phase_shares{};
  /// Since the loop was found. Unlike a report's estimates, these never shrink.
  std::array<Duration, phase_names.size()> phase_time{};
  std::deque<Duration> delays;  ///< the longest of each interval, the newest last
};

/// Turns one status after another into the figures of each interval.
class Meter {
 public:
  static constexpr std::size_t remembered_intervals = 120;

  void update(Status status);
  /// The latest, less its loops.
  const Status& status() const { return status_; }
  const std::map<ThreadId, LoopGauge>& loops() const { return loops_; }

 private:
  Status status_;
  std::map<ThreadId, LoopGauge> loops_;
};

}  // namespace loopscope::trace
