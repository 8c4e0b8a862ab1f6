#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

std::string blocking_call_advice(const Finding& finding, const Blocked& blocked, const Vocabulary& runtime) {
  if (std::string advice = advice_from_stacks(finding); !advice.empty()) return advice;
  if (blocked.syscall == "futex")
    return "The thread waits for a lock or for another thread. Have that thread wake the loop when it is "
           "done.";
  if (blocked.syscall.find("sleep") != std::string::npos) return "Use a timer in place of the sleep.";
  return fmt::format("Replace the call with its asynchronous form, or move it to {}.", runtime.off_loop);
}

}  // namespace

Wording word_blocking_call(const Finding& finding, const StallEvidence& /*evidence*/,
                           const Vocabulary& runtime) {
  if (!finding.blocked) {
    return {fmt::format("The thread was stopped, or waited for memory, and {}.", held_the_loop(finding)),
            "Check that no debugger or SIGSTOP holds the process, and that the host is not swapping: see "
            "vmstat 1."};
  }
  const Blocked& blocked = *finding.blocked;
  return {fmt::format("A blocking {}{} {}.", blocked.syscall,
                      blocked.object.empty() ? "" : ", waiting on " + blocked.object + ",",
                      held_the_loop(finding)),
          blocking_call_advice(finding, blocked, runtime)};
}

}  // namespace loopscope::trace
