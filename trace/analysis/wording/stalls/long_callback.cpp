#include "trace/analysis/wording/advice.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

std::string_view long_callback_subject(const Finding& finding, const StallEvidence& evidence) {
  if (finding.phase == Phase::startup || finding.phase == Phase::outside) {
    const bool is_own = finding.origin != Origin::runner && finding.culprit &&
                        finding.culprit->frame.owner == Frame::Owner::user;
    return is_own ? "The program's own code" : "Synchronous work";
  }
  if (evidence.queued_jobs.count + evidence.callbacks.count > 1) return "Several callbacks in a row";
  // Nothing says how many jobs it was.
  if (evidence.queued_jobs.observed + evidence.callbacks.observed == Duration::zero())
    return "Synchronous work";
  return 2 * evidence.in_microtask > evidence.samples ? "One promise callback" : "One callback";
}

std::string long_callback_advice(const Finding& finding, const Vocabulary& runtime) {
  if (finding.phase == Phase::outside)
    return "Run the loop again sooner: no timer or I/O is served while the program is outside it.";
  if (std::string advice = advice_on_runtime_cost(finding, runtime); !advice.empty()) return advice;
  if (is_in_package(finding)) return advice_on_package(finding, runtime);
  if (is_in_worker(finding)) {
    return fmt::format(
        "This is off the main loop already, so only this thread's own messages and timers wait. If those "
        "matter, split the work into slices {}.",
        runtime.slices);
  }
  if (finding.phase == Phase::startup && finding.origin != Origin::test)
    return fmt::format("Nothing is served until {}. Move long set-up to {}.", runtime.startup_ends,
                       runtime.off_loop);
  return fmt::format("Move the work to {}, or split it into slices {}.", runtime.off_loop, runtime.slices);
}

}  // namespace

Wording word_long_callback(const Finding& finding, const StallEvidence& evidence, const Vocabulary& runtime) {
  return {fmt::format("{} {}.", long_callback_subject(finding, evidence), held_the_loop(finding)),
          long_callback_advice(finding, runtime)};
}

}  // namespace loopscope::trace
