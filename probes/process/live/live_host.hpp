#pragma once

#include "probes/process/host.hpp"

namespace loopscope::probes {

/// This machine. It takes over SIGCONT. Throws Error, with the fix, unless procfs is of use.
std::unique_ptr<Host> live_host();

}  // namespace loopscope::probes
