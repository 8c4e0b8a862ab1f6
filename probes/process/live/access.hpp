// Whether other processes can be read from here. Each check gives what it found, or throws Error with the
// fix.
#pragma once

#include <sys/types.h>

#include <string>

#include "trace/event.hpp"

namespace loopscope::probes {

std::string check_procfs();
std::string check_access(pid_t pid);

/// Why ptrace refuses a thread, and the ways round it. It follows "because".
std::string policy_against_stopping(trace::ThreadId thread);

/// Of this process's effective set.
bool has_capability(int capability);

}  // namespace loopscope::probes
