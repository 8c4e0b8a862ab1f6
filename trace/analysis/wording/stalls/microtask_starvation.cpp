#include "trace/analysis/wording/advice.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

std::string rejections_remark(const StallEvidence& evidence, const Vocabulary& runtime) {
  constexpr double worth_saying = 0.1;
  const double share = evidence.share_in_rejections();
  if (share < worth_saying) return "";
  return fmt::format(" {} spent {} of the time going through the promises that they had rejected.",
                     runtime.subject, share_text(share));
}

}  // namespace

Wording word_microtask_starvation(const Finding& finding, const StallEvidence& evidence,
                                  const Vocabulary& runtime) {
  return {fmt::format("The microtask queue kept refilling and {}; at least {} ran.{}", held_the_loop(finding),
                      counted(evidence.microtasks_run.value_or(evidence.microtask_turnovers), "microtask"),
                      rejections_remark(evidence, runtime)),
          advice_on_chain(finding, runtime,
                          fmt::format("Awaiting a settled promise does not yield to the loop. Await {} in "
                                      "the chain, so that timers and I/O run between steps.",
                                      runtime.yield_point))};
}

}  // namespace loopscope::trace
