// The lines of `loopscope doctor`.
#pragma once

#include <sys/types.h>

#include "probes/process/diagnosis.hpp"

namespace loopscope::probes {

std::vector<Diagnosis> diagnose_host();
/// It only reads: no probe is placed on the process.
std::vector<Diagnosis> diagnose_process(pid_t pid);

}  // namespace loopscope::probes
