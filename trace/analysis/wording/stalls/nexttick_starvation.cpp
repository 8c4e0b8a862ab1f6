#include "trace/analysis/profile/profile_queries.hpp"
#include "trace/analysis/wording/advice.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

std::string tick_advice(const Finding& finding, const Vocabulary& runtime) {
  if (finding.profile && share_in_runtimes_jobs(*finding.profile, runs_ticks) > 0.5) {
    return fmt::format(
        "{} queues these ticks itself, as a stream does whose data is always ready. Await {} now and then in "
        "the code that feeds it, so that timers and I/O run between steps.",
        runtime.subject, runtime.yield_point);
  }
  return fmt::format("Schedule the next step with {}, so that timers and I/O run between steps.",
                     runtime.next_iteration);
}

}  // namespace

Wording word_nexttick_starvation(const Finding& finding, const StallEvidence& evidence,
                                 const Vocabulary& runtime) {
  const std::string proof = finding.ticks_at_most > evidence.samples
                                ? "about " + counted(*finding.ticks_at_most, "tick") + " were queued" +
                                      (finding.held_before ? " while it was traced" : "")
                                : "each tick queued another";
  return {fmt::format("The {} queue kept refilling and {}; {}.", runtime.tick_queue, held_the_loop(finding),
                      proof),
          advice_on_chain(finding, runtime, tick_advice(finding, runtime))};
}

}  // namespace loopscope::trace
