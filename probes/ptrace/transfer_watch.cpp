#include "probes/ptrace/transfer_watch.hpp"

#include "probes/arch/syscalls.hpp"

namespace loopscope::probes::ptrace {
namespace {

constexpr std::chrono::milliseconds lately(50);

}  // namespace

TransferWatch::Ticks TransferWatch::ticks() const {
  constexpr int user_time_field = 14, system_time_field = 15;
  return {Clock::now(), stat_field(thread_, user_time_field).value_or(0),
          stat_field(thread_, system_time_field).value_or(0)};
}

bool TransferWatch::is_running() {
  const auto sleep = sleep_of(thread_);
  if (sleep && !cpu_is_epoll_wait(sleep->syscall) &&
      syscall_info(sleep->syscall).waits == SyscallInfo::Waits::on_descriptor)
    last_transfer_ = Clock::now();
  return !sleep;
}

bool TransferWatch::may_be_under_way() {
  const Ticks now = ticks();
  if (now.at - newer_.at > lately) older_ = std::exchange(newer_, now);
  return now.at - last_transfer_ < lately || now.user - older_.user <= now.system - older_.system;
}

}  // namespace loopscope::probes::ptrace
