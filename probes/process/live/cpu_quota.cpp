#include "probes/process/live/cpu_quota.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "probes/process/live/procfs.hpp"

namespace loopscope::probes {
namespace {

namespace fs = std::filesystem;

struct Group {
  fs::path mount;
  fs::path name;
};

std::optional<Group> cpu_group_of(pid_t pid) {
  std::optional<Group> unified;
  std::istringstream lines(read_proc_file(pid, "cgroup"));
  for (std::string id, controllers, name;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, name);) {
    if (("," + controllers + ",").find(",cpu,") != std::string::npos)
      return Group{"/sys/fs/cgroup/cpu", name};
    if (controllers.empty()) unified = {"/sys/fs/cgroup", name};
  }
  return unified;
}

struct Limit {
  double quota_us = 0;
  double period_us = 0;
};

std::optional<Limit> limit_in(const fs::path& folder) {
  Limit limit;
  if (!(std::ifstream(folder / "cpu.max") >> limit.quota_us >> limit.period_us)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> limit.quota_us;
    std::ifstream(folder / "cpu.cfs_period_us") >> limit.period_us;
  }
  return limit.quota_us > 0 && limit.period_us > 0 ? std::optional(limit) : std::nullopt;
}

std::uint64_t times_throttled_in(const fs::path& folder) {
  std::ifstream statistics(folder / "cpu.stat");
  std::uint64_t value = 0;
  for (std::string key; statistics >> key >> value;) {
    if (key == "nr_throttled") return value;
  }
  return 0;
}

}  // namespace

std::optional<CpuQuota> cpu_quota_of(pid_t pid) {
  const auto group = cpu_group_of(pid);
  if (!group) return std::nullopt;
  std::optional<CpuQuota> tightest;
  double least_share = 0;
  for (fs::path name = group->name;; name = name.parent_path()) {
    const fs::path folder = group->mount / name.relative_path();
    const auto limit = limit_in(folder);
    if (limit && (!tightest || limit->quota_us / limit->period_us < least_share)) {
      least_share = limit->quota_us / limit->period_us;
      tightest = {fmt::format("{:g} ms of every {:g} ms, in cgroup {}", limit->quota_us / 1e3,
                              limit->period_us / 1e3, name.string()),
                  times_throttled_in(folder)};
    }
    if (!name.has_relative_path()) return tightest;
  }
}

}  // namespace loopscope::probes
