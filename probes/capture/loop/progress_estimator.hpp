#pragma once

#include "probes/capture/loop/loop_context.hpp"

namespace loopscope::probes {

/// Tells from its counters what a loop without probes has done between two readings.
class ProgressEstimator {
 public:
  explicit ProgressEstimator(LoopContext& context) : context_(context) {}

  /// The next span begins here.
  void restart(const LoopReading& reading, Instant now) { totals_ = measure(reading, now); }
  /// Sends a LoopSampled.
  void report(const LoopReading& reading, bool has_parked, Instant now);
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
  bool is_paused_in_poll(Instant now);
  void count_unseen(trace::Duration busy, Instant now);

  LoopContext& context_;
  Totals totals_;
  std::uint64_t polls_ = 0;
  Instant next_pause_check_;
};

}  // namespace loopscope::probes
