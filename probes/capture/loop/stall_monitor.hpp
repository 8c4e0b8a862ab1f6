#pragma once

#include "probes/capture/loop/loop_context.hpp"
#include "probes/process/duty_cycle.hpp"

namespace loopscope::probes {

/// Samples a loop for as long as it is held: what its thread does, and which of its queues still move.
class StallMonitor {
 public:
  explicit StallMonitor(LoopContext& context) : context_(context), process_(context.process) {}

  /// Sends one StallSample, and what explains it.
  void sample(const std::optional<Sleep>& sleep, Instant now, bool is_new_stall);

 private:
  std::string newest_child();
  void check_quota(Instant now);

  LoopContext& context_;
  Process& process_;
  std::string child_;
  DutyCycle child_searches_{{.per_cost = 20}};
  Instant last_quota_check_;
  std::optional<Instant> last_throttled_;
  std::optional<std::uint64_t> times_throttled_;
};

}  // namespace loopscope::probes
