#pragma once

#include <csignal>

namespace loopscope::probes {

/// Whether what waitid has found is a stop for ptrace, and not the end of the thread.
inline bool is_ptrace_stop(const siginfo_t& change) {
  // gVisor reports each as a death by this signal, which does not exist. Its waitpid is right.
  constexpr int stopped_marker = 0x7f;
  return change.si_code == CLD_TRAPPED ||
         (change.si_code == CLD_KILLED && change.si_status == stopped_marker);
}

}  // namespace loopscope::probes
