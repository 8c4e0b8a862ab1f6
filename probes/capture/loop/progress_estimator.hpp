#pragma once

#include "probes/capture/loop/pause_monitor.hpp"

namespace loopscope::probes {

/// Tells from its counters what a loop without probes has done between two readings.
class ProgressEstimator {
 public:
  ProgressEstimator(LoopContext& context, PauseMonitor& pauses) : context_(context), pauses_(pauses) {}

  /// The next span begins here.
  void restart(const LoopReading& reading, Instant now) { totals_ = measure(reading, now); }
  /// Sends a LoopSampled.
  void report(const LoopReading& reading, bool has_parked, Instant now);
  /// The same for a loop that is known to have waited ever since the last one.
  void report_rest(Instant until);
  /// No reading is to come for the span that ends now.
  void stop(Instant now) { count_unseen(now - totals_.at, now); }
  /// The polls that it has counted since the last call.
  std::uint64_t take_polls() { return std::exchange(polls_, 0); }

 private:
  /// What LoopSampled events have accounted for.
  struct Totals {
    Instant at;
    std::uint64_t polls = 0;
    trace::Duration waited{};
    std::optional<std::uint64_t> iterations;
  };
  Totals measure(const LoopReading& reading, Instant now);
  void count_unseen(trace::Duration busy, Instant now);

  LoopContext& context_;
  PauseMonitor& pauses_;
  Totals totals_;
  std::uint64_t polls_ = 0;
};

}  // namespace loopscope::probes
