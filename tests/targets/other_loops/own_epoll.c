// Takes the place of the C library's epoll waits. Once stripped, nothing names the function that polls.
#include <signal.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
HIDDEN int epoll_pwait(int fd, struct epoll_event* events, int room, int timeout, const sigset_t* mask) {
  return (int)syscall(SYS_epoll_pwait, fd, events, room, timeout, mask, _NSIG / 8);
}

HIDDEN int epoll_wait(int fd, struct epoll_event* events, int room, int timeout) {
  return epoll_pwait(fd, events, room, timeout, NULL);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
