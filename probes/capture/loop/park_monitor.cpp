#include "probes/capture/loop/park_monitor.hpp"

namespace loopscope::probes {

using trace::Phase;

/// The kernel counts a thread's sleeps, along with our own stops.
bool ParkMonitor::has_slept() {
  const std::uint64_t stops_ended = context_.channel->stop_count() / 2;
  const auto sleeps = context_.process.sleep_count_of(context_.thread.tid);
  const std::uint64_t stops_begun = (context_.channel->stop_count() + 1) / 2;
  const auto sleeps_before = std::exchange(sleeps_, sleeps);
  const std::uint64_t new_stops = stops_begun - std::min(std::exchange(stops_, stops_ended), stops_begun);
  return sleeps && sleeps_before && *sleeps > *sleeps_before + new_stops;
}

/// Between short tasks, a worker parks too briefly to be caught at it. One long task sleeps too, as for the
/// collector's threads, but it runs no further microtask.
bool ParkMonitor::has_parked_unseen() {
  const auto microtasks = context_.reader().microtasks_run();
  const bool runs_no_microtasks = microtasks == microtasks_at_park_;
  const bool has_next_task = std::exchange(microtasks_, microtasks) != microtasks || runs_no_microtasks;
  return has_slept() && has_next_task && !context_.reader().has_due_work();
}

bool ParkMonitor::update(const LoopReading& reading) {
  const bool was_parked =
      std::exchange(context_.is_parked, reading.is_parked && !context_.reader().has_due_work());
  if (context_.is_parked && !was_parked) {
    microtasks_at_park_ = context_.reader().microtasks_run();
    ever_parked_ = true;
  }
  if (context_.is_parked || !ever_parked_ || context_.phase == Phase::poll_wait) {
    sleeps_.reset();
    return context_.is_parked || was_parked;
  }
  return has_parked_unseen() || was_parked;
}

void ParkMonitor::update_timed(const LoopReading& reading, Instant now) {
  const bool was_parked = context_.is_parked;
  if (!update(reading)) return;
  context_.last_polled = now;
  if (!was_parked || context_.has_moved) context_.emit(now, trace::PhaseBegan{Phase::poll_wait});
  if (!context_.is_parked) context_.emit(now, trace::PhaseBegan{context_.phase.value_or(Phase::poll)});
}

}  // namespace loopscope::probes
