#include "probes/process/live/live_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/kcmp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/process/live/proc_files.hpp"
#include "probes/process/live/time_namespace.hpp"
#include "probes/process/losses.hpp"
#include "probes/process/remedies.hpp"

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

/// glibc keeps this list in each thread's descriptor, which lies just above its stack. musl registers none.
Address robust_list_of(pid_t tid) {
  Address head;
  std::size_t size = 0;
  ::syscall(SYS_get_robust_list, tid, &head.value, &size);
  return head;
}

}  // namespace

LiveProcess::LiveProcess(pid_t pid)
    : pid_(pid),
      handle_(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))),
      memory_(pid),
      descriptors_(pid, handle_),
      quotas_(pid) {
  if (!handle_) start_time_ = start_time_of({pid});
}

/// The first name needs a capability, and reaches any mapped file. The others reach most.
Descriptor LiveProcess::open_mapped_file(const Mapping& mapping) const {
  const std::array names{
      fmt::format("/proc/{}/map_files/{:x}-{:x}", pid_, mapping.start.value, mapping.end.value),
      fmt::format("/proc/{}/root{}", pid_, mapping.path), fmt::format("/proc/{}/exe", pid_)};
  int failure = 0;
  for (const std::string& name : names) {
    // The device that /proc/PID/maps gives is not stat's on overlayfs or btrfs, so the path stands in for it.
    if (&name == &names.back() && ProcFile({pid_}, "exe").read_link() != mapping.path) continue;
    struct stat status {};
    if (::stat(name.c_str(), &status) == 0) {
      if (!S_ISREG(status.st_mode)) return {};
      if (&name != &names.front() && status.st_ino != mapping.file.inode) continue;
      if (Descriptor file(::open(name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)); file) return file;
    }
    if (errno != ENOENT && errno != ESRCH && errno != EACCES && errno != EPERM) failure = errno;
  }
  if (failure != 0) {
    count_loss(trace::Loss::readings, failure_text("open a program or a library", failure));
  } else if (mapping.path.starts_with('/') && !mapping.path.starts_with("/memfd:") && !has_ended({pid_})) {
    count_loss(trace::Loss::details,
               "a library that a process has loaded is deleted or private. To read it, " +
                   sudo_or("give loopscope the capability SYS_ADMIN") + ".");
  }
  return {};
}

Descriptor LiveProcess::open_root() const {
  return Descriptor(::open(fmt::format("/proc/{}/root", pid_).c_str(), O_PATH | O_CLOEXEC));
}

Address LiveProcess::stack_top(pid_t tid) const {
  if (tid == pid_) return main_stack_top(pid_);
  Address top = robust_list_of(tid);
  if (!top && !robust_list_of(pid_)) top = musl_threads_.descriptor_of(*this, tid);
  if (top) return top;
  // A new thread has no list yet, the kernel's own never do, and one that sleeps shows its stack pointer.
  const trace::ThreadId thread{pid_, tid};
  if (cpu_times_of(tid).value_or(CpuTimes{}).running > std::chrono::milliseconds(10) &&
      !probes::sleep_of(thread).value_or(Sleep{}).stack_pointer && !name_of(tid).starts_with("iou-") &&
      !has_ended(thread)) {
    count_loss(trace::Loss::readings,
               "a thread's stack cannot be found, so it is not known whether that thread runs a loop.");
  }
  return {};
}

std::optional<Sleep> LiveProcess::sleep_of(pid_t tid) {
  constexpr std::size_t max_open_files = 32;
  if (sleeps_.size() == max_open_files && !sleeps_.contains(tid)) sleeps_.clear();
  return sleeps_.try_emplace(tid, trace::ThreadId{pid_, tid}).first->second.read();
}

Process::Access LiveProcess::open_image() {
  memory_.set_image({});
  sleeps_.clear();
  const Stat stat(pid_);
  const auto runs = [&](pid_t tid) { return !has_ended({pid_, tid}); };
  if (stat.is_exiting()) return std::ranges::any_of(threads(), runs) ? Access::leaderless : Access::gone;
  // Until its exec, a child of vfork runs in its parent's memory, where it would seem to have the parent's
  // loops. Where kcmp is forbidden, any fork may be one.
  may_borrow_image_ = false;
  if (stat.is_fork()) {
    const long order = ::syscall(SYS_kcmp, pid_, parent_of(pid_).value_or(0), KCMP_VM, 0, 0);
    if (order == 0) return Access::gone;
    may_borrow_image_ = order < 0;
  }
  Descriptor image = open_memory_of(pid_);
  const bool is_denied = !image && (errno == EACCES || errno == EPERM);
  if (!image) return is_denied && !has_ended({pid_}) ? Access::denied : Access::gone;
  const auto offset = clock_offset_of(pid_);
  if (!offset) return Access::gone;
  clock_offset_ = *offset;
  memory_.set_image(std::move(image));
  return Access::granted;
}

bool LiveProcess::is_image_gone() const {
  return memory_.has_image() && ((may_borrow_image_ && !Stat(pid_).is_fork()) || memory_.is_image_gone());
}

bool LiveProcess::has_exited() const {
  pollfd request{.fd = handle_.get(), .events = POLLIN};
  if (handle_) return ::poll(&request, 1, 0) > 0;
  // There is no pidfd in gVisor or under some seccomp profiles. The main thread may end before the others.
  const auto started = start_time_of({pid_});
  return (started && start_time_ && started != start_time_) || (has_ended({pid_}) && threads().size() <= 1);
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
  return ProcFile({pid_}, "cwd", trace::Loss::details).read_link();
}

std::vector<Child> LiveProcess::children() const { return describe_children(probes::children_of(pid_)); }

std::vector<Child> LiveProcess::children_of(pid_t tid) const {
  return describe_children(probes::children_of(trace::ThreadId{pid_, tid}));
}

}  // namespace loopscope::probes
