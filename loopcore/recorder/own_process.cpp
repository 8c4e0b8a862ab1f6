#include "loopcore/recorder/own_process.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cstdio>

#include "loopcore/internal/system.hpp"

namespace loopcore::recording {
namespace {

/// Which of a syscall's arguments says what it waits on.
enum class Waits : std::uint8_t { unknown, on_descriptor, on_second_path };

struct Syscall {
  long number;
  std::string_view name;
  Waits waits;
};

#define SYSCALL(name, waits) \
  Syscall { SYS_##name, #name, Waits::waits }
// clang-format off
constexpr std::array sleeping_syscalls{
    SYSCALL(read, on_descriptor), SYSCALL(readv, on_descriptor), SYSCALL(pread64, on_descriptor),
    SYSCALL(write, on_descriptor), SYSCALL(writev, on_descriptor), SYSCALL(pwrite64, on_descriptor),
    SYSCALL(recvfrom, on_descriptor), SYSCALL(recvmsg, on_descriptor), SYSCALL(sendto, on_descriptor),
    SYSCALL(sendmsg, on_descriptor), SYSCALL(sendfile, on_descriptor), SYSCALL(connect, on_descriptor),
    SYSCALL(accept, on_descriptor), SYSCALL(accept4, on_descriptor), SYSCALL(fsync, on_descriptor),
    SYSCALL(fdatasync, on_descriptor), SYSCALL(flock, on_descriptor), SYSCALL(fcntl, on_descriptor),
    SYSCALL(ioctl, on_descriptor), SYSCALL(close, on_descriptor), SYSCALL(getdents64, on_descriptor),
    SYSCALL(openat, on_second_path), SYSCALL(newfstatat, on_second_path), SYSCALL(statx, on_second_path),
    SYSCALL(futex, unknown), SYSCALL(nanosleep, unknown), SYSCALL(clock_nanosleep, unknown),
    SYSCALL(ppoll, unknown), SYSCALL(pselect6, unknown), SYSCALL(epoll_pwait, unknown),
    SYSCALL(wait4, unknown), SYSCALL(waitid, unknown), SYSCALL(rt_sigtimedwait, unknown),
    SYSCALL(sync, unknown), SYSCALL(msync, unknown), SYSCALL(restart_syscall, unknown),
#ifdef SYS_poll  // Newer architectures have only the forms above.
    SYSCALL(poll, unknown), SYSCALL(select, unknown), SYSCALL(epoll_wait, unknown), SYSCALL(pause, unknown),
#endif
};
// clang-format on
#undef SYSCALL

/// One page at most, which holds all that is needed of these files.
std::string read_own(const std::string& name, std::uint64_t offset = 0) {
  const detail::Fd file(::open(("/proc/self/" + name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(PATH_MAX, '\0');
  text.resize(
      std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), static_cast<off_t>(offset)), 0));
  return text;
}

std::string read_of_thread(std::int32_t tid, const char* name) {
  return read_own("task/" + std::to_string(tid) + "/" + name);
}

/// The call may have returned and its path been freed, so the memory is read through the kernel.
std::string describe_path(std::uint64_t address) {
  const std::string bytes = read_own("mem", address);
  const std::string path = bytes.substr(0, bytes.find('\0'));
  return path.empty() ? "" : "file " + path;
}

}  // namespace

std::string own_command_line() {
  std::string words = read_own("cmdline");
  if (words.ends_with('\0')) words.pop_back();
  std::ranges::replace(words, '\0', ' ');
  return words;
}

std::string describe_descriptor(int fd) {
  const std::string number = std::to_string(fd);
  std::string link(PATH_MAX, '\0');
  link.resize(
      std::max<ssize_t>(::readlink(("/proc/self/fd/" + number).c_str(), link.data(), link.size()), 0));
  if (link.empty()) return {};
  if (link.starts_with('/')) return "file " + link;
  // "pipe:[4242]", "socket:[4242]" or "anon_inode:[eventfd]"
  const std::size_t colon = link.find(':');
  return (link.starts_with("anon_inode:") ? link.substr(colon + 1) : link.substr(0, colon)) + " (fd " +
         number + ")";
}

bool is_asleep(std::int32_t tid) {
  // The state follows the thread's name, which may hold anything.
  const std::string stat = read_of_thread(tid, "stat");
  const std::size_t name_end = stat.rfind(") ");
  return name_end != std::string::npos && stat[name_end + 2] != 'R';
}

std::optional<trace::Blocked> blocking_call_of(std::int32_t tid) {
  long number = -1;
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  const std::string text = read_of_thread(tid, "syscall");
  if (std::sscanf(text.c_str(), "%ld %" SCNx64 " %" SCNx64, &number, &first, &second) != 3 || number < 0)
    return std::nullopt;
  const auto* known = std::ranges::find(sleeping_syscalls, number, &Syscall::number);
  if (known == sleeping_syscalls.end()) return trace::Blocked{"syscall " + std::to_string(number)};
  trace::Blocked blocked{std::string(known->name)};
  if (known->waits == Waits::on_descriptor) blocked.object = describe_descriptor(static_cast<int>(first));
  if (known->waits == Waits::on_second_path) blocked.object = describe_path(second);
  return blocked;
}

std::optional<CpuTimes> cpu_times_of(std::int32_t tid) {
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  if (std::sscanf(read_of_thread(tid, "schedstat").c_str(), "%" SCNd64 " %" SCNd64, &running, &waiting) != 2)
    return std::nullopt;
  return CpuTimes{trace::Duration(running), trace::Duration(waiting)};
}

std::optional<std::uint64_t> io_bytes_of(std::int32_t tid) {
  std::uint64_t read = 0;
  std::uint64_t written = 0;
  if (std::sscanf(read_of_thread(tid, "io").c_str(), "rchar: %" SCNu64 " wchar: %" SCNu64, &read, &written) !=
      2)
    return std::nullopt;
  return read + written;
}

}  // namespace loopcore::recording
