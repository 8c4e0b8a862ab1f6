#pragma once

#include "probes/capture/loop/spin_monitor.hpp"
#include "probes/capture/loop/stack_sampler.hpp"
#include "probes/capture/loop/stall_monitor.hpp"
#include "probes/capture/loop/wakeup_monitor.hpp"

namespace loopscope::probes {

/// Decides at each reading whether a loop is held, spins or is woken for nothing, and so what more to read.
class Triggers {
 public:
  explicit Triggers(LoopContext& context)
      : context_(context), stalls_(context), spins_(context), wakeups_(context), stacks_(context) {}

  void update(const LoopReading& reading, Instant now);
  void on_snapshot(TakenSnapshot taken);
  /// The loop's counters come from another source from now on.
  void restart_count() { spins_.restart_count(); }
  /// The time since the last reading was spent waiting.
  void skip_rest() { stacks_.skip_rest(); }
  bool is_calm() const { return stacks_.is_calm() && !wakeups_.is_suspicious(); }
  /// Whether the last reading found that it had not polled for a while.
  bool is_held() const { return is_held_; }

 private:
  bool are_queues_due(Instant now) const;
  void read_queues(Instant now);
  std::optional<SamplingOrder::Purpose> purpose_of_stacks() const;
  void sample(const LoopReading& reading, Instant now);

  LoopContext& context_;
  StallMonitor stalls_;
  SpinMonitor spins_;
  WakeupMonitor wakeups_;
  StackSampler stacks_;
  Instant last_busy_;
  Instant queues_read_at_;
  bool is_held_ = false;
  Instant sampled_stall_;  ///< when the loop had last polled, as of the last StallSample
};

}  // namespace loopscope::probes
