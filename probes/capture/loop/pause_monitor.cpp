#include "probes/capture/loop/pause_monitor.hpp"

namespace loopscope::probes {

using trace::Phase;

bool PauseMonitor::is_paused_in_poll(Instant now) {
  constexpr std::chrono::milliseconds between_checks(100);
  // With an alarm, this reading may be the last before a rest.
  if (context_.phase != Phase::poll_wait || (now < next_check_ && !context_.has_alarm)) return false;
  const bool is_paused = !context_.paused_by().empty();
  if (!is_paused) next_check_ = now + between_checks;
  return is_paused;
}

void PauseMonitor::update_timed(const LoopReading& reading, Instant now) {
  if (context_.has_moved) {
    was_paused_ = false;
  } else if (is_paused_in_poll(now)) {
    was_paused_ = true;
    context_.phase = Phase::poll;
    context_.last_polled = now;
    context_.emit(now, trace::PhaseBegan{Phase::poll});
  } else if (was_paused_ && context_.paused_by().empty() &&
             is_in_poll(context_.process, context_.thread.tid, reading.epoll_fd)) {
    // It has gone back to its wait without passing a probe.
    was_paused_ = false;
    context_.phase = Phase::poll_wait;
    context_.emit(now, trace::PhaseBegan{Phase::poll_wait});
  }
}

}  // namespace loopscope::probes
