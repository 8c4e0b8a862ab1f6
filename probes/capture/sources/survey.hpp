// What can be learnt of a process without tracing it.
#pragma once

#include <string>
#include <vector>

#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes {

struct LoopProcess {
  pid_t pid = 0;
  uid_t owner = 0;
  trace::ProcessFound identity;
  std::size_t loops = 0;
};

struct Survey {
  std::vector<LoopProcess> processes;
  std::size_t unreadable = 0;  ///< processes that may have a loop too
};

/// Those of the processes that run a loop.
Survey survey(const std::vector<pid_t>& pids);

std::vector<std::unique_ptr<LoopReader>> find_all_loops(const Process& process, Runtime& runtime);

}  // namespace loopscope::probes
