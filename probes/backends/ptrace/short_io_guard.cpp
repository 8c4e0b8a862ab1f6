#include "probes/backends/ptrace/short_io_guard.hpp"

#include <thread>

#include "probes/arch/cpu.h"
#include "trace/sleeping_syscalls.hpp"

namespace loopscope::probes::ptrace {
namespace {

constexpr std::chrono::milliseconds recent_window(50);

}  // namespace

ShortIoGuard::Ticks ShortIoGuard::ticks() const {
  const CpuTicks used = cpu_ticks_of(thread_).value_or(CpuTicks{});
  return {Clock::now(), used.user, used.system};
}

bool ShortIoGuard::is_running() {
  const auto sleep = sleep_of(thread_);
  if (sleep && !cpu_is_epoll_wait(sleep->syscall) &&
      (sleep->syscall == Sleep::unknown_syscall ||
       trace::syscall_info(sleep->syscall).waits == trace::Waits::on_descriptor))
    last_transfer_ = Clock::now();
  if (sleep) was_seen_asleep_ = true;
  return !sleep;
}

bool ShortIoGuard::is_mostly_in_kernel() {
  const Ticks now = ticks();
  if (now.at - newer_.at > recent_window) older_ = std::exchange(newer_, now);
  return now.user - older_.user <= now.system - older_.system;
}

bool ShortIoGuard::has_slept() {
  const std::uint64_t sleeps = sleep_count_of(thread_).value_or(0);
  return std::exchange(sleeps_, sleeps) != sleeps;
}

/// A transfer with a quick peer sleeps often, but too briefly for a check to catch it.
bool ShortIoGuard::has_suspicious_sleeps() {
  bool sleeps = has_slept();
  if (sleeps) {
    // A transfer sleeps again within this time. Most other work, such as the collector's, does not.
    std::this_thread::sleep_for(std::chrono::microseconds(300));
    if (!is_running()) return true;
    sleeps = has_slept();
  }
  checks_with_sleeps_ = sleeps ? checks_with_sleeps_ + 1 : 0;
  constexpr int most_deferrals = 6;
  if (checks_with_sleeps_ < most_deferrals) return checks_with_sleeps_ > 0;
  // A thread that never stops sleeping would never be sampled. So it is stopped if its sleeps were seen, and
  // none was a read or a write: a futex or a nanosleep restarts unharmed.
  checks_with_sleeps_ = most_deferrals;
  return !was_seen_asleep_ || last_transfer_.has_value();
}

bool ShortIoGuard::may_be_under_way(bool is_spinning) {
  const bool is_in_kernel = !is_spinning && is_mostly_in_kernel();
  return has_suspicious_sleeps() || is_in_kernel || has_slept_in_one_lately();
}

bool ShortIoGuard::has_slept_in_one_lately() const {
  return last_transfer_ && Clock::now() - *last_transfer_ < recent_window;
}

}  // namespace loopscope::probes::ptrace
