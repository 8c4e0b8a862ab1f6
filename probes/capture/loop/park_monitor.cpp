#include "probes/capture/loop/park_monitor.hpp"

namespace loopscope::probes {

using trace::Phase;

/// Between short tasks, a worker parks too briefly to be caught at it. The kernel counts those sleeps, along
/// with our own stops.
bool ParkMonitor::has_slept() {
  const auto sleeps = context_.process.sleep_count_of(context_.thread.tid);
  const std::uint64_t stops = context_.channel->stop_count();
  const auto sleeps_before = std::exchange(sleeps_, sleeps);
  const std::uint64_t new_stops = stops - std::min(std::exchange(stops_, stops), stops);
  return sleeps && sleeps_before && *sleeps > *sleeps_before + new_stops;
}

bool ParkMonitor::update(const LoopReading& reading) {
  const bool was_parked =
      std::exchange(context_.is_parked, reading.is_parked && !context_.reader().has_due_work());
  ever_parked_ = ever_parked_ || context_.is_parked;
  if (context_.is_parked || !ever_parked_ || context_.phase == Phase::poll_wait) {
    sleeps_.reset();
    return context_.is_parked || was_parked;
  }
  return (has_slept() && !context_.reader().has_due_work()) || was_parked;
}

void ParkMonitor::update_timed(const LoopReading& reading, Instant now) {
  const bool was_parked = context_.is_parked;
  if (!update(reading)) return;
  context_.last_polled = now;
  if (!was_parked || context_.has_moved) context_.emit(now, trace::PhaseBegan{Phase::poll_wait});
  if (!context_.is_parked) context_.emit(now, trace::PhaseBegan{context_.phase.value_or(Phase::poll)});
}

}  // namespace loopscope::probes
