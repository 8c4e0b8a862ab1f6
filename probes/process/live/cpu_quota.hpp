#pragma once

#include "probes/process/process.hpp"

namespace loopscope::probes {

/// The tightest quota of the process's cgroup and those above it, in either version of cgroups.
std::optional<CpuQuota> cpu_quota_of(pid_t pid);

}  // namespace loopscope::probes
