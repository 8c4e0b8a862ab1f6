// Whether other processes can be read from here. Each check gives what it found, or throws Error with the
// fix.
#pragma once

#include <sys/types.h>

#include <string>

namespace loopscope::probes {

std::string check_procfs();
std::string check_access(pid_t pid);

/// Of this process's effective set.
bool has_capability(int capability);

}  // namespace loopscope::probes
