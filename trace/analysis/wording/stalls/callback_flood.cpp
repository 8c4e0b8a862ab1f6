#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

std::string flood_advice(const Finding& finding) {
  if (finding.phase == Phase::poll)
    return "More arrives at once than the loop can serve. Limit concurrency, or add processes.";
  if (finding.phase == Phase::timers)
    return "Spread the timers' deadlines, or have one timer work through a list in batches.";
  return "Queue the callbacks in batches, each scheduling the next, so that the loop polls between them.";
}

}  // namespace

Wording word_callback_flood(const Finding& finding, const StallEvidence& evidence,
                            const Vocabulary& /*runtime*/) {
  return {fmt::format("Many short callbacks in a row {}; another {}.", held_the_loop(finding),
                      had_run_in(evidence.callbacks.count, evidence)),
          flood_advice(finding)};
}

}  // namespace loopscope::trace
