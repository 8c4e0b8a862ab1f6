#pragma once

#include <filesystem>

#include "probes/process/process.hpp"

namespace loopscope::probes {

/// Reads the tightest quota of a process's cgroup and those above it, in either version of cgroups.
class CpuQuotaReader {
 public:
  explicit CpuQuotaReader(pid_t pid) : pid_(pid) {}

  std::optional<CpuQuota> read();

 private:
  void find_group(const std::filesystem::path& mount);

  pid_t pid_;
  std::filesystem::path name_;   ///< of the group, as the kernel gives it to the tracer
  Descriptor mount_;             ///< of a cgroup file system that shows the group, if there is one
  std::filesystem::path place_;  ///< of the group, within that
};

}  // namespace loopscope::probes
