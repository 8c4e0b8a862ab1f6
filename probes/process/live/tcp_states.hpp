#pragma once

#include <map>
#include <string>

#include "probes/process/process.hpp"

namespace loopscope::probes {

/// Every connection in the process's network namespace, by its link in procfs. Empty if that is another than
/// ours and we may not enter it.
std::map<std::string, TcpState> read_tcp_states(pid_t pid);

}  // namespace loopscope::probes
