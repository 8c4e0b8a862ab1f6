#include "probes/process/live/launch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <system_error>

#include "probes/arch/cpu.h"
#include "probes/process/live/ptrace_stop.hpp"
#include "trace/descriptor.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;
using Deadline = std::chrono::steady_clock::time_point;

constexpr auto longest_startup_trace = 500ms;
constexpr int syscall_stop = SIGTRAP | 0x80;
constexpr int exec_failed = 127;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
  Descriptor reader;
  Descriptor writer;
};

[[noreturn]] void run_child(const std::vector<std::string>& command, const std::function<bool()>& prepare,
                            Pipe& go, Pipe& failure) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  go.writer = {};
  char byte = 0;
  if (::read(go.reader.get(), &byte, 1) == 1 && prepare()) ::execvp(words[0], words.data());
  const int error = errno;
  std::ignore = ::write(failure.writer.get(), &error, sizeof error);
  ::_exit(exec_failed);
}

/// Keeps SIGCHLD pending, so that a wait for it can have a deadline.
class ChildWait {
 public:
  ChildWait() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGCHLD);
    ::pthread_sigmask(SIG_BLOCK, &signals_, &before_);
  }
  ~ChildWait() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// The status of the child's next stop. Empty when it has ended, in which case it is left to be reaped.
  std::optional<int> next_stop(pid_t child, Deadline deadline) {
    for (;;) {
      siginfo_t change{};
      if (::waitid(P_PID, child, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0) return std::nullopt;
      if (change.si_pid != 0) {
        int status = 0;
        if (!is_ptrace_stop(change) || ::waitpid(child, &status, 0) != child) return std::nullopt;
        return status;
      }
      if (std::chrono::steady_clock::now() >= deadline) ::ptrace(PTRACE_INTERRUPT, child, 0, 0);
      const timespec moment{.tv_nsec = std::chrono::nanoseconds(10ms).count()};
      ::sigtimedwait(&signals_, nullptr, &moment);
    }
  }

 private:
  sigset_t signals_{};
  sigset_t before_{};
};

/// Whether the tracing of its start-up is done, at a stop for a syscall.
bool can_let_go(pid_t child, const std::function<bool(pid_t)>& try_attach) {
  __ptrace_syscall_info call{};
  // A kernel that does not say which syscall it is would only be slowed.
  if (::ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof call, &call) <= 0) return true;
  if (call.op != PTRACE_SYSCALL_INFO_ENTRY) return false;
  const auto number = static_cast<long>(call.entry.nr);
  // A wrapper's loop will be in its child, which nobody looks for while its start-up is traced.
  if (cpu_is_process_setup(number, call.entry.args[0])) return true;
  // Nor does anybody read a loop meanwhile, so its first poll ends this, whatever loop it is.
  return cpu_is_loop_setup(number) && (try_attach(child) || cpu_is_epoll_wait(number));
}

/// The child sees no signal of ours, and the kernel lets it run on if we die.
void trace_startup(pid_t child, const std::function<bool(pid_t)>& try_attach) {
  ChildWait wait;
  const Deadline deadline = std::chrono::steady_clock::now() + longest_startup_trace;
  while (const auto status = wait.next_stop(child, deadline)) {
    const int event = *status >> 16;
    const bool at_syscall = WSTOPSIG(*status) == syscall_stop;
    const long own_signal = event == 0 && !at_syscall ? WSTOPSIG(*status) : 0;
    const bool is_done = event == PTRACE_EVENT_STOP || std::chrono::steady_clock::now() >= deadline ||
                         (at_syscall && can_let_go(child, try_attach));
    ::ptrace(is_done ? PTRACE_DETACH : PTRACE_SYSCALL, child, 0, own_signal);
    if (is_done) return;
  }
}

}  // namespace

pid_t launch(const std::vector<std::string>& command, const std::function<bool()>& prepare,
             const std::function<bool(pid_t)>& try_attach) {
  Pipe go;
  Pipe failure;
  // An inherited "ignore" would have the kernel discard the child's exit status.
  const auto inherited = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = ::fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start the command");
  if (child == 0) {
    std::signal(SIGCHLD, inherited);
    run_child(command, prepare, go, failure);
  }
  failure.writer = {};

  // Where ptrace is forbidden, the child runs freely and is picked up a few milliseconds in.
  const bool is_held = ::ptrace(PTRACE_SEIZE, child, 0, PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD) == 0;
  std::ignore = ::write(go.writer.get(), "!", 1);
  if (is_held) trace_startup(child, try_attach);

  int error = 0;
  if (::read(failure.reader.get(), &error, sizeof error) != sizeof error) return child;
  ::waitpid(child, nullptr, 0);
  throw Error(fmt::format("cannot run '{}': {}. {}", command.front(), std::generic_category().message(error),
                          error != ENOENT ? "Check that it is a program that you may run."
                          : std::getenv("SUDO_UID") != nullptr
                              ? "Check the name, or give its full path: sudo changes PATH."
                              : "Check the name, or give its full path."));
}

std::optional<int> exit_status_of(pid_t child) {
  constexpr int killed_by_signal = 128;
  // A stop for a stack may be under way, and is not for us to take.
  siginfo_t change{};
  ::waitid(P_PID, child, &change, WEXITED | WNOHANG | WNOWAIT);
  if (change.si_pid == 0 || is_ptrace_stop(change)) return std::nullopt;
  return (change.si_code == CLD_EXITED ? 0 : killed_by_signal) + change.si_status;
}

bool was_ever_stopped(pid_t child) {
  siginfo_t change{};
  ::waitid(P_PID, child, &change, WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT);
  return change.si_pid != 0;
}

}  // namespace loopscope::probes
