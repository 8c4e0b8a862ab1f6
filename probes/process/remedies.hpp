// What to do about a missing privilege. "Use sudo" is no help to root, who lacks something else.
#pragma once

#include <unistd.h>

#include <string>
#include <string_view>

namespace loopscope::probes {

// Each gives a clause that follows a comma.

inline std::string sudo_or(std::string_view for_root) {
  return std::string(::geteuid() == 0 ? for_root : "use sudo");
}

/// That option either works, or says what is missing.
inline std::string how_to_get_ebpf() { return sudo_or("use --backend bpf"); }

inline std::string how_to_read_any_process() {
  return sudo_or("give loopscope the capabilities SYS_PTRACE and DAC_READ_SEARCH, or run it on the host");
}

}  // namespace loopscope::probes
