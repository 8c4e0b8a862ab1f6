#pragma once

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// One loop that visited every phase, one busy pool and one finding.
inline Report sample_report() {
  using namespace std::chrono_literals;
  LoopReport loop{.thread = {41, 41},
                  .name = "main",
                  .runtime = "node",
                  .observed = 1350ms,
                  .waiting = 310ms,
                  .utilization = 0.77,
                  .iterations = 3};
  for (PhaseReport& phase : loop.phases) phase = {30us, Distribution{3, 30us, 9us, 12us, 12us}};
  const auto phase = [&](Phase which) -> PhaseReport& {
    return loop.phases.at(static_cast<std::size_t>(which));
  };
  phase(Phase::timers) = {1001ms, Distribution{4, 1001ms, 2us, 1000ms, 1000ms}};
  phase(Phase::poll_wait) = {310ms, Distribution{2, 310ms, 10ms, 300ms, 300ms}};
  phase(Phase::outside) = {0ms, Distribution{}};
  loop.queues.at(static_cast<std::size_t>(Queue::next_tick)) = QueueReport{12345, 400ms};
  loop.iteration_busy = Distribution{3, 1040ms, 20ms, 1000ms, 1000ms};
  loop.timer_delay = Distribution{1, 250us, 250us, 250us, 250us};
  const Distribution once{1, 100us, 100us, 100us, 100us};
  return {
      .duration = 1350ms,
      .stall_threshold = 100ms,
      .source = "bpf",
      .complete = true,
      .processes = {{41, "node app.js", "node", "22.1.0", Detail::phases}},
      .loops = {loop},
      .pools = {{.pid = 41, .size = 4, .max_busy = 1, .work = {{"fs.stat", {1, 0, once, once}}}}},
      .findings = {{.kind = FindingKind::nexttick_starvation,
                    .thread = {41, 41},
                    .phase = Phase::timers,
                    .start = 340ms,
                    .duration = 1000ms,
                    .summary = "The nextTick queue kept refilling.",
                    .advice = "Queue the next step with setImmediate, so that the loop gets to poll between "
                              "one step and the next."}}};
}

}  // namespace loopscope::trace
