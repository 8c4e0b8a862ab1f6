#include "probes/process/live/live_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "probes/process/live/cpu_quota.hpp"

namespace loopscope::probes {
namespace {

std::vector<Child> describe_children(const std::vector<pid_t>& ids) {
  std::vector<Child> children;
  children.reserve(ids.size());
  for (const pid_t child : ids)
    children.push_back({child, own_id_of({child, child}).value_or(0), command_line_of(child)});
  return children;
}

/// From Linux 6.15, a pidfd keeps the status. This is PIDFD_GET_INFO, which older headers lack.
std::optional<int> reaped_status_of(const Descriptor& pidfd) {
  constexpr std::uint64_t has_exit_status = 1U << 3U;
  struct Info {
    std::uint64_t mask = has_exit_status;
    std::uint64_t cgroup = 0;
    std::array<std::uint32_t, 11> ids{};
    std::int32_t status = 0;
  } info;
  if (::ioctl(pidfd.get(), _IOWR(0xFF, 11, Info), &info) != 0 || (info.mask & has_exit_status) == 0)
    return std::nullopt;
  return info.status;
}

}  // namespace

LiveProcess::LiveProcess(pid_t pid)
    : pid_(pid),
      handle_(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))),
      memory_(pid),
      descriptors_(pid, handle_) {}

/// The first name needs a capability, and reaches any mapped file. The others reach most.
Descriptor LiveProcess::open_mapped_file(const Mapping& mapping) const {
  const std::array names{
      fmt::format("/proc/{}/map_files/{:x}-{:x}", pid_, mapping.start.value, mapping.end.value),
      fmt::format("/proc/{}/root{}", pid_, mapping.path), fmt::format("/proc/{}/exe", pid_)};
  for (const std::string& name : names) {
    struct stat status {};
    if (::stat(name.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    if (&name != &names.front() && status.st_ino != mapping.file_id) continue;
    if (Descriptor file(::open(name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)); file) return file;
  }
  return {};
}

Descriptor LiveProcess::open_root() const {
  return Descriptor(::open(fmt::format("/proc/{}/root", pid_).c_str(), O_PATH | O_CLOEXEC));
}

Address LiveProcess::stack_top(pid_t tid) const {
  if (tid == pid_) return main_stack_top(pid_);
  // glibc keeps a thread's robust futex list in its descriptor, which lies just above its stack.
  Address head;
  std::size_t size = 0;
  ::syscall(SYS_get_robust_list, tid, &head.value, &size);
  return head;
}

std::optional<Sleep> LiveProcess::sleep_of(pid_t tid) {
  constexpr std::size_t max_open_files = 32;
  if (sleeps_.size() == max_open_files && !sleeps_.contains(tid)) sleeps_.clear();
  return sleeps_.try_emplace(tid, trace::ThreadId{pid_, tid}).first->second.read();
}

Process::Access LiveProcess::open_image() {
  memory_.forget_layout();
  sleeps_.clear();
  image_ = {};
  image_ = open_memory_of(pid_);
  if (image_) return Access::granted;
  return errno == EACCES || errno == EPERM ? Access::denied : Access::gone;
}

bool LiveProcess::is_image_gone() const {
  // The file stays tied to the address space that it was opened on, and is empty once that is gone.
  char unused = 0;
  return image_ && ::pread(image_.get(), &unused, 1, 0) == 0;
}

bool LiveProcess::has_exited() const {
  pollfd request{.fd = handle_.get(), .events = POLLIN};
  return !handle_ || ::poll(&request, 1, 0) > 0;
}

std::unique_ptr<Process> LiveProcess::parent() const {
  const auto id = parent_of(pid_);
  return id ? std::make_unique<LiveProcess>(*id) : nullptr;
}

ExitStatus LiveProcess::exit_status() const {
  std::optional<int> status = wait_status_of(pid_);
  if (!status) status = reaped_status_of(handle_);
  if (!status) return {};
  return WIFSIGNALED(*status) ? ExitStatus{.signal = WTERMSIG(*status)} : ExitStatus{WEXITSTATUS(*status)};
}

std::string LiveProcess::working_folder() const {
  std::error_code gone;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", pid_), gone);
}

std::vector<Child> LiveProcess::children() const { return describe_children(probes::children_of(pid_)); }

std::vector<Child> LiveProcess::children_of(pid_t tid) const {
  return describe_children(probes::children_of(trace::ThreadId{pid_, tid}));
}

std::optional<CpuQuota> LiveProcess::cpu_quota() const { return cpu_quota_of(pid_); }

}  // namespace loopscope::probes
