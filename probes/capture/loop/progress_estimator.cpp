#include "probes/capture/loop/progress_estimator.hpp"
#include "probes/process/remedies.hpp"

namespace loopscope::probes {

using trace::Phase;

ProgressEstimator::Totals ProgressEstimator::measure(const LoopReading& reading, Instant now) {
  const bool was_waiting = context_.phase == Phase::poll_wait;
  const PollCounters& counters = context_.counters =
      reading.counters ? *reading.counters
                       : context_.channel->count_polls(context_.reader(), reading, was_waiting, now);
  context_.phase = counters.waiting_since ? Phase::poll_wait : context_.reader().place().phase;
  const trace::Duration this_wait = now - std::min(now, counters.waiting_since.value_or(now));
  return {now, counters.polls, counters.waited + this_wait, reading.iterations};
}

/// The counters say how long the loop was busy between two readings, but not in how many stretches.
void ProgressEstimator::count_unseen(trace::Duration busy, Instant now) {
  constexpr int usual_intervals = 4;
  if (busy < usual_intervals * context_.session.interval()) return;
  context_.session.events.add(
      now, {},
      trace::Lost{
          trace::Loss::intervals, 1,
          "loopscope was held up while it sampled a loop, and may have missed a stall. Give it a CPU of "
          "its own, or " +
              (context_.session.can_probe() ? "use --detail phases" : how_to_get_ebpf()) + ".",
          busy});
}

void ProgressEstimator::report_rest(Instant until) {
  const trace::Duration span = until - totals_.at;
  if (span <= trace::Duration::zero()) return;
  totals_.at = context_.last_polled = until;
  totals_.waited += span;
  context_.emit(until, trace::LoopSampled{.span = span,
                                          .waiting = span,
                                          .polled = true,
                                          .iterations = totals_.iterations ? std::optional(0U) : std::nullopt,
                                          .phase = Phase::poll_wait});
}

void ProgressEstimator::report(const LoopReading& reading, bool has_parked, Instant now) {
  const Totals before = totals_;
  totals_ = measure(reading, now);
  if (totals_.polls == before.polls && pauses_.is_paused_in_poll(now)) {
    context_.phase = Phase::poll;
    return context_.emit(now, trace::LoopSampled{.span = now - before.at, .phase = Phase::poll});
  }
  trace::LoopSampled sampled{.span = now - before.at, .phase = context_.phase};
  // The counters are read while they change. What is too little or too much now evens out next time.
  sampled.waiting = std::clamp(totals_.waited - before.waited, {}, sampled.span);
  // More than that is an error of theirs: libuv forgets a wait that a signal interrupts.
  const trace::Duration slack = context_.session.interval();
  const trace::Duration counted = before.waited + sampled.waiting;
  if (counted <= totals_.waited + slack) totals_.waited = std::max(counted, totals_.waited - slack);
  if (context_.is_parked) {
    sampled.waiting = sampled.span;
    sampled.phase = Phase::poll_wait;
  }
  sampled.polled = has_parked || totals_.polls != before.polls || sampled.waiting.count() > 0 ||
                   context_.phase == Phase::poll_wait;
  if (totals_.iterations >= before.iterations && before.iterations) {
    sampled.iterations = *totals_.iterations - *before.iterations;
  }
  if (sampled.polled) {
    context_.last_polled = now;
    // Where the wait is estimated from the scheduler's times, a blocking call looks the same.
    // With an alarm, readings are further apart on purpose, and a blocking call would have brought one on.
    const bool is_estimated =
        reading.counters ? reading.is_wait_estimated &&
                               (!context_.has_alarm || sampled.span > 10 * context_.session.interval())
                         : !context_.session.can_probe();
    const bool may_have_blocked = is_estimated && totals_.polls != before.polls;
    count_unseen(may_have_blocked ? sampled.span : sampled.span - sampled.waiting, now);
  }
  polls_ += totals_.polls - std::min(totals_.polls, before.polls);
  context_.has_moved = context_.has_moved || sampled.waiting != sampled.span || totals_.polls != before.polls;
  context_.emit(now, sampled);
}

}  // namespace loopscope::probes
