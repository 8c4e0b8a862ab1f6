#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {

Wording word_nexttick_starvation(const Finding& finding, const StallEvidence& evidence,
                                 const Vocabulary& runtime) {
  const std::string proof = finding.ticks_at_most > evidence.samples
                                ? "about " + counted(*finding.ticks_at_most, "tick") + " were queued"
                                : "a new tick " + had_run_in(evidence.tick_turnovers, evidence);
  return {fmt::format("The {} queue kept refilling and {}; {}.", runtime.tick_queue, held_the_loop(finding),
                      proof),
          fmt::format("Schedule the next step with {}, so that timers and I/O run between steps.",
                      runtime.next_iteration)};
}

}  // namespace loopscope::trace
