// The syscalls in which a thread can sleep, for every source that sends a Blocked event.
// Like the vocabulary it is only a header, so that loopcore can use it and still stand alone.
#pragma once

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace loopscope::trace {

/// Which of a syscall's arguments says what it waits on.
enum class Waits : std::uint8_t { unknown, on_descriptor, on_path, on_second_path, on_child };

struct SleepingSyscall {
  long number;
  std::string_view name;
  Waits waits;
};

// An epoll wait that holds up a loop is that of a second loop within it, which is how a child is waited for.
#define SYSCALL(name, waits) \
  { SYS_##name, #name, Waits::waits }
// clang-format off
inline constexpr auto sleeping_syscalls = std::to_array<SleepingSyscall>({
    SYSCALL(read, on_descriptor), SYSCALL(write, on_descriptor), SYSCALL(readv, on_descriptor),
    SYSCALL(writev, on_descriptor), SYSCALL(pread64, on_descriptor), SYSCALL(pwrite64, on_descriptor),
    SYSCALL(preadv, on_descriptor), SYSCALL(pwritev, on_descriptor), SYSCALL(preadv2, on_descriptor),
    SYSCALL(pwritev2, on_descriptor), SYSCALL(sendfile, on_descriptor), SYSCALL(splice, on_descriptor),
    SYSCALL(copy_file_range, on_descriptor), SYSCALL(fsync, on_descriptor),
    SYSCALL(fdatasync, on_descriptor), SYSCALL(sync_file_range, on_descriptor),
    SYSCALL(ftruncate, on_descriptor), SYSCALL(fallocate, on_descriptor), SYSCALL(fstat, on_descriptor),
    SYSCALL(flock, on_descriptor), SYSCALL(fcntl, on_descriptor), SYSCALL(ioctl, on_descriptor),
    SYSCALL(close, on_descriptor), SYSCALL(getdents64, on_descriptor), SYSCALL(connect, on_descriptor),
    SYSCALL(accept, on_descriptor), SYSCALL(accept4, on_descriptor), SYSCALL(recvfrom, on_descriptor),
    SYSCALL(recvmsg, on_descriptor), SYSCALL(recvmmsg, on_descriptor), SYSCALL(sendto, on_descriptor),
    SYSCALL(sendmsg, on_descriptor), SYSCALL(sendmmsg, on_descriptor),
    SYSCALL(truncate, on_path), SYSCALL(statfs, on_path), SYSCALL(execve, on_path),
    SYSCALL(openat, on_second_path), SYSCALL(openat2, on_second_path), SYSCALL(newfstatat, on_second_path),
    SYSCALL(statx, on_second_path), SYSCALL(faccessat, on_second_path), SYSCALL(faccessat2, on_second_path),
    SYSCALL(readlinkat, on_second_path), SYSCALL(renameat, on_second_path),
    SYSCALL(renameat2, on_second_path), SYSCALL(mkdirat, on_second_path), SYSCALL(unlinkat, on_second_path),
    SYSCALL(utimensat, on_second_path),
    SYSCALL(wait4, on_child), SYSCALL(waitid, on_child), SYSCALL(clone, on_child), SYSCALL(clone3, on_child),
    SYSCALL(epoll_pwait, on_child), SYSCALL(epoll_pwait2, on_child),
    SYSCALL(futex, unknown), SYSCALL(nanosleep, unknown), SYSCALL(clock_nanosleep, unknown),
    SYSCALL(ppoll, unknown), SYSCALL(pselect6, unknown), SYSCALL(rt_sigtimedwait, unknown),
    SYSCALL(rt_sigsuspend, unknown), SYSCALL(restart_syscall, unknown), SYSCALL(sync, unknown),
    SYSCALL(msync, unknown), SYSCALL(mmap, unknown), SYSCALL(munmap, unknown), SYSCALL(madvise, unknown),
    SYSCALL(getrandom, unknown), SYSCALL(semop, unknown), SYSCALL(semtimedop, unknown),
    SYSCALL(io_uring_enter, unknown), SYSCALL(socket, unknown), SYSCALL(socketpair, unknown),
    SYSCALL(pipe2, unknown),
#ifdef SYS_open  // Newer architectures have only the forms above.
    SYSCALL(open, on_path), SYSCALL(creat, on_path), SYSCALL(stat, on_path), SYSCALL(lstat, on_path),
    SYSCALL(access, on_path), SYSCALL(readlink, on_path), SYSCALL(rename, on_path), SYSCALL(mkdir, on_path),
    SYSCALL(rmdir, on_path), SYSCALL(unlink, on_path), SYSCALL(chmod, on_path), SYSCALL(chown, on_path),
    SYSCALL(link, on_path), SYSCALL(symlink, on_path),
    SYSCALL(fork, on_child), SYSCALL(vfork, on_child), SYSCALL(epoll_wait, on_child),
    SYSCALL(poll, unknown), SYSCALL(select, unknown), SYSCALL(pause, unknown),
#endif
});
// clang-format on
#undef SYSCALL

/// A Blocked event's syscall, where the kernel does not show which it is.
inline constexpr std::string_view unknown_syscall_name = "unknown";

/// A Blocked event's object, when the wait is for none of the syscall's arguments.
inline constexpr std::string_view growing_descriptor_table = "the kernel to enlarge its table of descriptors";

inline bool opens_descriptor(long number) {
  constexpr std::array opening{SYS_accept, SYS_accept4, SYS_socket, SYS_socketpair, SYS_pipe2, SYS_openat};
  return std::ranges::find(opening, number) != opening.end();
}

struct SyscallInfo {
  std::string name;
  Waits waits = Waits::unknown;
};

inline SyscallInfo syscall_info(long number) {
  const auto* found = std::ranges::find(sleeping_syscalls, number, &SleepingSyscall::number);
  if (found == sleeping_syscalls.end()) return {"syscall " + std::to_string(number)};
  return {std::string(found->name), found->waits};
}

}  // namespace loopscope::trace
