#include "probes/backends/ptrace/stop.hpp"

#include <poll.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "trace/descriptor.hpp"

namespace loopscope::probes::ptrace {
namespace {

/// Each Stop shares it, and a suspension takes it whole.
std::shared_mutex suspension;

sigset_t only(int signal) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  return signals;
}

void block(const sigset_t& signals) { ::pthread_sigmask(SIG_BLOCK, &signals, nullptr); }

/// The main thread may be waiting for the reader of a pipe, which the same Ctrl-Z has suspended.
void suspend_when_main_thread_does_not() {
  sigset_t all;
  sigfillset(&all);
  block(all);
  const sigset_t signals = only(SIGTSTP);
  // It is never read, so that the signal stays pending.
  const Descriptor pending(::signalfd(-1, &signals, SFD_CLOEXEC));
  for (pollfd request{.fd = pending.get(), .events = POLLIN};;) {
    ::poll(&request, 1, -1);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    // ncurses has a handler, which must not run beside the thread that draws.
    struct sigaction action {};
    if (::sigaction(SIGTSTP, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) allow_suspension();
  }
}

/// The kernel restarts most syscalls that a stop interrupts, but fails a few, such as epoll_wait, with EINTR.
/// This result of its own makes it restart those too, unless a signal's handler is about to run.
void undo_interruption(pid_t tid, const cpu_registers& registers) {
  constexpr long restart_unless_handled = -514;
  const auto syscall = static_cast<long>(registers.value[CPU_SYSCALL_NUMBER]);
  // An interrupted close has closed its descriptor all the same.
  if (syscall < 0 || syscall == __NR_close || static_cast<long>(registers.value[CPU_RESULT]) != -EINTR)
    return;
  ::ptrace(PTRACE_POKEUSER, tid, CPU_RESULT * sizeof(long), restart_unless_handled);
}

/// With WNOWAIT an exit is left for the parent, and a signal is still delivered if we are killed now.
siginfo_t wait_for_change(pid_t tid) {
  // A thread on another CPU stops sooner than this one could be woken.
  const auto sleep_from = std::chrono::steady_clock::now() + std::chrono::microseconds(40);
  siginfo_t change{};
  while (change.si_pid == 0) {
    const int spin = std::chrono::steady_clock::now() < sleep_from ? WNOHANG : 0;
    if (::waitid(P_PID, static_cast<id_t>(tid), &change, WSTOPPED | WEXITED | WNOWAIT | __WALL | spin) != 0 &&
        errno != EINTR)
      break;
  }
  return change;
}

}  // namespace

Stop::Stop(pid_t tid) : tid_(tid) {
  suspension.lock_shared();
  if (::ptrace(PTRACE_SEIZE, tid, 0, 0) != 0) {
    if (errno != ESRCH) result_ = Result::refused;
    return;
  }
  ::ptrace(PTRACE_INTERRUPT, tid, 0, 0);
  const siginfo_t change = wait_for_change(tid);
  user_regs_struct registers{};
  if (change.si_code != CLD_TRAPPED || ::ptrace(PTRACE_GETREGS, tid, 0, &registers) != 0) return;
  static_assert(sizeof registers_ <= sizeof registers);
  std::memcpy(&registers_, &registers, sizeof registers_);
  constexpr int event_shift = 8;
  if (change.si_status >> event_shift == 0) own_signal_ = change.si_status;
  undo_interruption(tid, registers_);
  result_ = Result::stopped;
}

Stop::~Stop() {
  if (result_ == Result::stopped) ::ptrace(PTRACE_DETACH, tid_, 0, own_signal_);
  suspension.unlock_shared();
}

void defer_suspension() {
  block(only(SIGTSTP));
  static std::once_flag started;
  std::call_once(started, [] { std::thread(suspend_when_main_thread_does_not).detach(); });
}

void allow_suspension() {
  sigset_t pending;
  if (::sigpending(&pending) != 0 || sigismember(&pending, SIGTSTP) != 1 || !suspension.try_lock()) return;
  const sigset_t signals = only(SIGTSTP);
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  block(signals);
  suspension.unlock();
}

}  // namespace loopscope::probes::ptrace
