#pragma once

#include <array>
#include <optional>

#include "trace/analysis/state/histogram.hpp"

namespace loopscope::trace {

/// Where one loop's time went, from timed and sampled stretches in any mix.
class PhaseStatistics {
 public:
  explicit PhaseStatistics(Time found) : counted_until_(found) {}

  void begin_visit(Time now, Phase phase);
  /// Begins a visit unless the loop is in this phase already.
  void be_in(Time now, Phase phase);
  /// The loop is not waiting, but its phase is unknown.
  void be_busy(Time now);
  void begin_iteration(Time now);
  void add(Time now, const LoopSampled& sample);
  /// Nothing is known of the loop from `now` on.
  void stop(Time now);
  /// Counts from `now` as if nothing had come before.
  void restart(Time now);
  /// Leaves out an open visit, so call stop() first.
  void add_to(LoopReport& report) const;

 private:
  void count_until(Time now);
  void end_visit(Time now);
  std::optional<Duration> estimate(Phase phase) const;

  std::optional<Phase> phase_;
  bool busy_ = false;
  Time visit_began_{};
  Time counted_until_;
  std::array<Histogram, phase_names.size()> visits_;
  Duration timed_busy_{};
  bool timed_ = false;

  std::optional<std::uint64_t> iterations_;
  std::optional<Duration> busy_before_iteration_;
  Histogram iteration_busy_;

  bool sampled_ = false;
  Duration sampled_busy_{};
  Duration sampled_waiting_{};
  std::array<Duration, phase_names.size()> weights_{};
  Duration phaseless_{};  ///< the weight of the samples that had none
};

}  // namespace loopscope::trace
