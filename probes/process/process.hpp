// The one way to a traced process: a running one, or what is left of one in a core.
#pragma once

#include <sys/types.h>

#include <array>
#include <functional>
#include <memory>
#include <set>
#include <span>

#include "probes/process/memory.hpp"
#include "trace/descriptor.hpp"
#include "trace/spin_rule.hpp"

namespace loopscope::probes {

using trace::CpuTimes;

/// The same for each mapping of one file. The inode is 0 for anonymous memory.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  bool operator==(const FileId&) const = default;
};

struct Mapping {
  Address start;
  Address end;
  std::uint64_t file_offset = 0;
  FileId file;
  bool executable = false;
  std::string path;
};

/// Where a thread that is not runnable has stopped.
struct Sleep {
  static constexpr long unknown_syscall = -2;  ///< the kernel does not show it, nor any of the other fields

  long syscall = -1;  ///< negative outside any syscall, as in a page fault
  std::array<std::uint64_t, 6> arguments{};
  Address stack_pointer;
  Address program_counter;

  /// The descriptor that it polls.
  std::optional<int> epoll_fd() const;
  bool operator==(const Sleep&) const = default;
};

/// Through read and write and their kin. The kernel does not count send and recv.
struct IoCounts {
  std::uint64_t bytes = 0;   ///< read and written
  std::uint64_t writes = 0;  ///< calls
};

struct CpuQuota {
  std::string description;  ///< such as "20 ms of every 100 ms, in cgroup /api"
  std::uint64_t times_throttled = 0;
};

struct Child {
  pid_t pid = 0;
  pid_t own_id = 0;  ///< in its PID namespace, which is how its parent knows it
  std::string command_line;
};

/// Both are empty when it is not known.
struct ExitStatus {
  std::optional<std::uint32_t> code;
  int signal = 0;
};

/// A descriptor in an epoll set.
struct EpollEntry {
  int fd = -1;
  std::uint64_t inode = 0;
  bool operator==(const EpollEntry&) const = default;
};

/// Of a TCP socket that has a peer.
struct TcpState {
  bool is_on_listening_port = false;
  trace::Duration since_received{};  ///< or since it was connected, if no data has come
  trace::Duration since_sent{};
  bool has_only_sent = false;
};

/// A process's open descriptors. By default nothing is known of them but their numbers.
class Descriptors {
 public:
  virtual ~Descriptors() = default;
  /// Such as "file /etc/hosts" or "TCP socket to 127.0.0.1:5432 (fd 7)". Empty when it is not open.
  virtual std::string describe(int fd) { return fd < 0 ? "" : "fd " + std::to_string(fd); }
  /// The same for many at one moment, since the kernel's tables of sockets can be long.
  virtual std::function<std::string(int)> describer() {
    return [this](int fd) { return describe(fd); };
  }
  /// Likewise for many at one moment.
  virtual std::function<std::optional<TcpState>(int)> tcp_states() {
    return [](int /*fd*/) { return std::nullopt; };
  }
  /// The lowest numbers.
  virtual std::vector<int> list(std::size_t /*limit*/) { return {}; }
  /// As procfs gives it, such as "socket:[123]".
  virtual std::string link_of(int /*fd*/) { return {}; }
  bool is_epoll(int fd) { return link_of(fd) == "anon_inode:[eventpoll]"; }
  /// The lowest first.
  std::vector<int> epoll_sets();
  /// By number. The kernel locks the set while it lists it, so this is not for frequent use.
  virtual std::vector<EpollEntry> epoll_entries(int /*fd*/) { return {}; }
  /// Their inodes.
  virtual std::set<std::uint64_t> listening_sockets() { return {}; }
  /// Of an epoll descriptor, a pipe or a Unix socket, and never of a network socket. Empty if it is not
  /// known.
  virtual std::optional<bool> is_readable(int /*fd*/) { return std::nullopt; }
  /// Whether any is a TCP or UDP socket on which data or a connection waits. The answer may be a second old.
  virtual bool has_input(std::span<const int> /*fds*/) { return false; }
};

/// An answer is empty once the process is gone, and where the source does not hold it. Any thread may use
/// the memory and the files; the rest is for one thread.
class Process {
 public:
  /// A leaderless process runs on after its main thread has ended, and procfs then shows none of its memory.
  enum class Access : std::uint8_t { granted, denied, gone, leaderless };

  virtual ~Process() = default;
  virtual pid_t pid() const = 0;
  virtual std::string command_line() const = 0;

  virtual const Memory& memory() const = 0;
  /// By address.
  virtual std::vector<Mapping> mappings() const = 0;
  virtual Descriptor open_mapped_file(const Mapping& mapping) const = 0;
  /// The folder that its paths start from, opened with O_PATH.
  virtual Descriptor open_root() const = 0;

  /// By id.
  virtual std::vector<pid_t> threads() const = 0;
  /// The address just above the thread's oldest frame.
  virtual Address stack_top(pid_t tid) const = 0;
  /// Empty while the thread is runnable.
  virtual std::optional<Sleep> sleep_of(pid_t tid) = 0;
  virtual std::string name_of(pid_t /*tid*/) const { return {}; }
  /// The thread's id as it knows it itself, in its own PID namespace.
  virtual std::optional<pid_t> own_id_of(pid_t tid) const { return tid; }

  virtual Descriptors& descriptors() = 0;

  // Only a process that runs on has the rest.

  virtual bool is_live() const { return false; }
  /// How far its CLOCK_MONOTONIC is ahead of Clock, as it can be in a time namespace.
  virtual trace::Duration clock_offset() const { return {}; }
  /// Call it before reading a program: is_image_gone then tells when that one has exited or exec'd.
  /// A process that cannot be examined just now is `gone` too, until the next call.
  virtual Access open_image() { return Access::granted; }
  virtual bool is_image_gone() const { return false; }
  virtual bool has_exited() const { return false; }
  /// Ask as soon as its image is gone, since an older kernel forgets once the parent has been told.
  virtual ExitStatus exit_status() const { return {}; }
  /// By SIGSTOP or Ctrl-Z.
  virtual bool is_stopped() const { return false; }
  /// What holds the thread still from outside, such as "a debugger". Empty when nothing does.
  virtual std::string paused_by(pid_t /*tid*/) const { return {}; }
  /// Whether the thread sleeps until a grace period of the kernel's RCU has passed.
  virtual bool waits_for_rcu(pid_t /*tid*/) const { return false; }
  virtual std::vector<std::string> arguments() const { return {}; }
  virtual std::string working_folder() const { return {}; }
  virtual std::unique_ptr<Process> parent() const { return nullptr; }
  virtual bool has_reaped_children() const { return false; }
  /// Closes what it keeps open to read threads quickly.
  virtual void close_thread_files() {}
  /// The oldest first. It is slow.
  virtual std::vector<Child> children() const { return {}; }
  /// Those that one thread has started, likewise.
  virtual std::vector<Child> children_of(pid_t /*tid*/) const { return {}; }
  virtual std::optional<trace::Duration> age_of(pid_t /*tid*/) const { return std::nullopt; }
  /// How often the thread has gone to sleep.
  virtual std::optional<std::uint64_t> sleep_count_of(pid_t /*tid*/) const { return std::nullopt; }
  virtual std::optional<CpuTimes> cpu_times_of(pid_t /*tid*/) const { return std::nullopt; }
  virtual std::optional<IoCounts> io_counts_of(pid_t /*tid*/) const { return std::nullopt; }
  /// Of all its threads together.
  virtual std::optional<trace::Duration> cpu_time() const { return std::nullopt; }
  virtual std::optional<IoCounts> io_counts() const { return std::nullopt; }
  /// The tightest of its cgroup's and those above.
  virtual std::optional<CpuQuota> cpu_quota() const { return std::nullopt; }
};

/// Such as "SIGKILL".
std::string signal_name(int signal);
/// The syscall by name, with the descriptor or the path that it waits on.
trace::Blocked describe_sleep(Process& process, const Sleep& sleep);
/// Whether the thread is asleep on this epoll descriptor now.
bool is_in_poll(Process& process, pid_t tid, int epoll_fd);

}  // namespace loopscope::probes
