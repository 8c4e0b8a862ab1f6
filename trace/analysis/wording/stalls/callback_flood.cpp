#include "trace/analysis/wording/advice.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

bool is_of_messages(const Finding& finding) {
  return std::ranges::any_of(finding.stack(), delivers_messages);
}

std::string flood_advice(const Finding& finding) {
  if (is_of_messages(finding)) {
    return "A port is emptied before the loop goes on. Have the sender batch its messages or post fewer, or "
           "wait for an answer before it sends more.";
  }
  if (finding.phase == Phase::poll)
    return "More arrives at once than the loop can serve. Limit concurrency, or add processes.";
  if (finding.phase == Phase::timers)
    return "Spread the timers' deadlines, or have one timer work through a list in batches.";
  return "Queue the callbacks in batches, each scheduling the next, so that the loop polls between them.";
}

}  // namespace

Wording word_callback_flood(const Finding& finding, const StallEvidence& evidence,
                            const Vocabulary& runtime) {
  if (evidence.queued_jobs.count > evidence.callbacks.count &&
      (evidence.tick_queue.is_deep() || evidence.microtask_queue.is_deep())) {
    return {fmt::format("A burst of short jobs, all queued at once, {}.", held_the_loop(finding)),
            "Start fewer operations at once: limit their concurrency, or start them in batches."};
  }
  return {fmt::format("Many short {} in a row {}, though none of them was slow.",
                      is_of_messages(finding) ? "message handlers" : "callbacks", held_the_loop(finding)),
          is_in_package(finding) && !is_of_messages(finding)
              ? time_goes_to_package(finding) + " Start fewer of its operations at once."
              : advice_on_chain(finding, runtime, flood_advice(finding))};
}

}  // namespace loopscope::trace
