#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace loopscope::probes {

struct CpuQuota {
  std::string description;  ///< such as "20 ms of every 100 ms, in cgroup /api"
  std::uint64_t times_throttled = 0;
};

/// The tightest quota of the process's cgroup and those above it, in either version of cgroups.
std::optional<CpuQuota> cpu_quota_of(pid_t pid);

}  // namespace loopscope::probes
