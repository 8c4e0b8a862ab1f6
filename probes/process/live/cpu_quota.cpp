#include "probes/process/live/cpu_quota.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "probes/process/live/proc_files.hpp"
#include "probes/process/losses.hpp"

namespace loopscope::probes {
namespace {

namespace fs = std::filesystem;

struct Group {
  fs::path mount;
  fs::path name;
};

std::optional<Group> cpu_group_of(pid_t pid) {
  std::optional<Group> unified;
  std::istringstream lines(ProcFile({pid}, "cgroup", trace::Loss::details).read());
  for (std::string id, controllers, name;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, name);) {
    if (("," + controllers + ",").find(",cpu,") != std::string::npos)
      return Group{"/sys/fs/cgroup/cpu", name};
    if (controllers.empty()) unified = {"/sys/fs/cgroup", name};
  }
  return unified;
}

bool is_on_cgroupfs(const Descriptor& file) {
  struct statfs system {};
  return ::fstatfs(file.get(), &system) == 0 &&
         (system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC);
}

/// Empty if there is no such file. The mount may be the target's, with anything mounted over its files.
std::istringstream control_file(const Descriptor& mount, const fs::path& path) {
  const Descriptor place(::openat(mount.get(), path.c_str(), O_PATH | O_CLOEXEC));
  if (place ? !is_on_cgroupfs(place) : errno == ENOENT) return {};
  const Descriptor file(place ? ::openat(mount.get(), path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1);
  std::string text;
  std::array<char, page_size> piece;
  ssize_t size = -1;
  while (file && (size = ::read(file.get(), piece.data(), piece.size())) > 0) text.append(piece.data(), size);
  if (size < 0) count_loss(trace::Loss::details, failure_text("read a cgroup's files", errno));
  return std::istringstream(text);
}

struct Limit {
  double quota_us = 0;
  double period_us = 0;
};

std::optional<Limit> limit_in(const Descriptor& mount, const fs::path& folder) {
  Limit limit;
  if (!(control_file(mount, folder / "cpu.max") >> limit.quota_us >> limit.period_us)) {
    control_file(mount, folder / "cpu.cfs_quota_us") >> limit.quota_us;
    control_file(mount, folder / "cpu.cfs_period_us") >> limit.period_us;
  }
  return limit.quota_us > 0 && limit.period_us > 0 ? std::optional(limit) : std::nullopt;
}

std::uint64_t times_throttled_in(const Descriptor& mount, const fs::path& folder) {
  std::istringstream statistics = control_file(mount, folder / "cpu.stat");
  std::uint64_t value = 0;
  for (std::string key; statistics >> key >> value;) {
    if (key == "nr_throttled") return value;
  }
  return 0;
}

bool is_member(pid_t pid, const Descriptor& mount, const fs::path& folder) {
  std::istringstream members = control_file(mount, folder / "cgroup.procs");
  return std::find(std::istream_iterator<pid_t>(members), {}, pid) != std::istream_iterator<pid_t>();
}

}  // namespace

/// A container's mount starts at its own group, and a name counts from the tracer's cgroup namespace, so it
/// may begin with "..". So each end of the name is tried, in the tracer's mount and then in the process's,
/// and only a group that lists the process is taken.
void CpuQuotaReader::find_group(const fs::path& mount) {
  for (const std::string& root : {std::string(), fmt::format("/proc/{}/root", pid_)}) {
    mount_ = Descriptor(::open((root + mount.string()).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    for (auto start = name_.begin(); mount_ && start != name_.end();) {
      place_.clear();
      for (auto part = ++start; part != name_.end(); ++part) place_ /= *part;
      if (!place_.string().starts_with("..") && is_member(pid_, mount_, place_)) return;
    }
  }
  mount_ = {};
}

std::optional<CpuQuota> CpuQuotaReader::read() {
  const auto group = cpu_group_of(pid_);
  if (!group) return std::nullopt;
  if (std::exchange(name_, group->name) != group->name || !mount_) find_group(group->mount);
  if (!mount_) {
    if (!has_ended({pid_}))
      count_loss(trace::Loss::details,
                 "a process's cgroup is not in /sys/fs/cgroup, so its quota is not known.");
    return std::nullopt;
  }
  std::optional<CpuQuota> tightest;
  double least_share = 0;
  for (fs::path name = name_, place = place_;; name = name.parent_path(), place = place.parent_path()) {
    const auto limit = limit_in(mount_, place);
    if (limit && (!tightest || limit->quota_us / limit->period_us < least_share)) {
      least_share = limit->quota_us / limit->period_us;
      tightest = {fmt::format("{:g} ms of every {:g} ms, in cgroup {}", limit->quota_us / 1e3,
                              limit->period_us / 1e3, name.string()),
                  times_throttled_in(mount_, place)};
    }
    if (place.empty()) return tightest;
  }
}

}  // namespace loopscope::probes
