#include "trace/analysis/wording/advice.hpp"
#include "trace/analysis/wording/phrases.hpp"
#include "trace/sleeping_syscalls.hpp"

namespace loopscope::trace {
namespace {

std::string blocking_call_advice(const Finding& finding, const Blocked& blocked, const Vocabulary& runtime) {
  if (blocked.object == growing_descriptor_table) {
    return "This happens once each time that the number of open descriptors first doubles. Open fewer "
           "connections or files at once, and look for ones that are never closed.";
  }
  if (std::string advice = advice_on_runtime_cost(finding, runtime); !advice.empty()) return advice;
  const bool is_sleep = blocked.syscall.find("sleep") != std::string::npos;
  if (is_in_package(finding)) {
    return fmt::format("{} It {}. Remove what it waits for, or turn to its asynchronous API if it has one.{}",
                       time_goes_to_package(finding),
                       is_sleep ? "sleeps, as a library does between tries for a lock that another holds"
                                : "waits on the loop's thread",
                       runtime.waiting_thread.empty()
                           ? ""
                           : fmt::format(" Failing that, move the call to {}.", runtime.waiting_thread));
  }
  if (blocked.syscall == "futex")
    return "The thread waits for a lock or for another thread. Have that thread wake the loop when it is "
           "done.";
  if (is_sleep) return fmt::format("Use {} in place of the sleep.", runtime.timer);
  return fmt::format("{}{}.", runtime.unblock, or_move_it(finding, runtime));
}

}  // namespace

Wording word_blocking_call(const Finding& finding, const StallEvidence& /*evidence*/,
                           const Vocabulary& runtime) {
  if (!finding.blocked) {
    return {
        fmt::format("The thread slept outside any syscall, as it does to wait for memory, and {}.",
                    held_the_loop(finding)),
        "Check that the host is not swapping (see vmstat 1), and that no mapped file lies on a slow disk."};
  }
  const Blocked& blocked = *finding.blocked;
  return {fmt::format(
              "A blocking {}{} {}.", blocked.syscall == unknown_syscall_name ? "call" : blocked.syscall,
              blocked.object.empty() ? "" : ", waiting on " + blocked.object + ",", held_the_loop(finding)),
          blocking_call_advice(finding, blocked, runtime)};
}

}  // namespace loopscope::trace
