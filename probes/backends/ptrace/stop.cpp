#include "probes/backends/ptrace/stop.hpp"

#include <elf.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>

#include "probes/arch/convention.hpp"
#include "probes/process/live/ptrace_stop.hpp"
#include "probes/process/live/suspension.hpp"

namespace loopscope::probes::ptrace {
namespace {

/// The kernel restarts most syscalls that a stop interrupts, but fails a few, such as epoll_wait, with EINTR.
void undo_interruption(pid_t tid, const cpu_registers& registers) {
  const long syscall = cpu_syscall_number(&registers);
  // An interrupted close has closed its descriptor all the same.
  if (syscall >= 0 && syscall != __NR_close && static_cast<long>(registers.value[CPU_RESULT]) == -EINTR)
    restart_failed_syscall(tid);
}

/// With WNOWAIT an exit is left for the parent, and a signal is still delivered if we are killed now.
siginfo_t wait_for_change(pid_t tid) {
  siginfo_t change{};
  while (::waitid(P_PID, static_cast<id_t>(tid), &change, WSTOPPED | WEXITED | WNOWAIT | __WALL) != 0 &&
         errno == EINTR)
    continue;
  return change;
}

/// The signal that the thread was about to get, or 0.
int signal_at_stop(pid_t tid, const siginfo_t& change) {
  constexpr int byte_shift = 8;
  int reason = change.si_status;
  if (int status = 0; change.si_code != CLD_TRAPPED && ::waitpid(tid, &status, __WALL) == tid)
    reason = status >> byte_shift;
  // A stop of ptrace's own has its event above the signal.
  return reason >> byte_shift == 0 ? reason : 0;
}

std::optional<ThreadRegisters> read_registers(pid_t tid) {
  std::array<std::byte, sizeof(elf_gregset_t)> set{};
  iovec place{set.data(), set.size()};
  if (::ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &place) != 0) return std::nullopt;
  return decode_registers(std::span(set).first(place.iov_len));
}

}  // namespace

Stop::Stop(pid_t tid) : no_suspension_(hold_off_suspension()), tid_(tid) {
  if (::ptrace(PTRACE_SEIZE, tid, 0, 0) != 0) {
    if (errno != ESRCH) result_ = Result::refused;
    return;
  }
  ::ptrace(PTRACE_INTERRUPT, tid, 0, 0);
  const siginfo_t change = wait_for_change(tid);
  const auto thread = is_ptrace_stop(change) ? read_registers(tid) : std::nullopt;
  if (!thread) return;
  registers_ = thread->registers;
  recover_syscall(registers_, [&](Address address) {
    return static_cast<std::uint32_t>(::ptrace(PTRACE_PEEKTEXT, tid, address.value, 0));
  });
  own_signal_ = signal_at_stop(tid, change);
  undo_interruption(tid, registers_);
  result_ = Result::stopped;
}

Stop::~Stop() {
  if (result_ == Result::stopped) ::ptrace(PTRACE_DETACH, tid_, 0, own_signal_);
}

}  // namespace loopscope::probes::ptrace
