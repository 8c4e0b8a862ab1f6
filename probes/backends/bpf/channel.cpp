#include "probes/backends/bpf/channel.hpp"

#include "probes/backends/bpf/requirements.hpp"
#include "probes/process/losses.hpp"
#include "probes/process/random_period.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::bpf {

Channel::Channel(Shared& shared, pid_t tid) : shared_(shared), kernel_(shared.kernel), tid_(tid) {
  shared_.channels[tid_] = this;
}

Channel::~Channel() {
  shared_.channels.erase(tid_);
  kernel_.remove_loop(tid_);
}

void Channel::locate(Timing timing, Address loop, const LoopReading& reading, const LoopPlace& place) {
  if (timing == Timing::sampled && !reading.counters) tracepoints_for_counts_ = kernel_.trace_polls();
  kernel_.add_loop(tid_, {.loop = loop.value,
                          .run_frame = place.run_frame.value,
                          .epoll_fd = reading.epoll_fd,
                          .phase = place.phase ? static_cast<__u8>(*place.phase) : __u8{PHASE_UNKNOWN}});
}

PollCounters Channel::count_polls(LoopReader& /*reader*/, const LoopReading& /*reading*/, bool was_waiting,
                                  Instant now) {
  const trace::Duration span = now - std::exchange(last_count_, now).value_or(now);
  const auto state = tracepoints_for_counts_ ? kernel_.state_of(tid_) : std::nullopt;
  if (!state) return {};
  PollCounters counters{state->polls, state->ready, trace::Duration(state->waiting_total_ns)};
  if (state->waiting_since_ns != 0)
    counters.waiting_since = Instant(trace::Duration(state->waiting_since_ns));
  // The tracepoints did not see the start of a wait that was under way when they came.
  if (was_waiting && state->polls == 0 && !counters.waiting_since) {
    unseen_wait_ += span;
    counters.waiting_since = now;
  }
  counters.waited += unseen_wait_;
  return counters;
}

void Channel::track_ready_descriptors(bool is_on) try {
  tracepoints_for_ready_ = is_on ? kernel_.trace_polls() : nullptr;
} catch (const Error& error) {
  count_loss(trace::Loss::details, error.what());
}

std::optional<int> Channel::ready_descriptor() {
  const auto state = kernel_.state_of(tid_);
  return state && state->ready > 0 ? std::optional(state->last_ready_fd) : std::nullopt;
}

bool Channel::set_alarm() {
  if (is_alarm_set_) return true;
  set_enabled(switch_alarm_, true);
  set_enabled(clock_alarm_, true);
  if (!switch_alarm_) switch_alarm_ = kernel_.alarm_on_switch(tid_);
  if (!clock_alarm_) clock_alarm_ = kernel_.alarm_on_clock(tid_, alarm_delay);
  if ((is_alarm_set_ = switch_alarm_ && clock_alarm_)) return true;
  switch_alarm_ = {};
  clock_alarm_ = {};
  return false;
}

void Channel::clear_alarm() {
  is_alarm_set_ = false;
  set_enabled(switch_alarm_, false);
  set_enabled(clock_alarm_, false);
}

trace::Duration Channel::draw_period() {
  snapshots_since_draw_ = 0;
  drawn_around_ = order_.value_or(SamplingOrder{}).period;
  return random_period(drawn_around_);
}

void Channel::sample(const std::optional<SamplingOrder>& order, Instant now) {
  const auto before = std::exchange(order_, order);
  if (!order) {
    clock_ = {};
    return;
  }
  // Otherwise a new period waits for the next snapshot: restarting the clock at each reading would starve it.
  const bool is_urgent =
      order->purpose != SamplingOrder::Purpose::profile && before && before->purpose != order->purpose;
  if (clock_ && is_urgent) change_period(clock_, draw_period());
  if (clock_ || !clock_attempts_.is_due(now)) return;
  clock_reading_.reset();
  clock_ = kernel_.start_snapshots(tid_, draw_period());
  if (clock_) {
    clock_attempts_ = Backoff(now);
  } else if (errno != ESRCH) {
    count_loss(trace::Loss::stack_samples, clock_failure(errno));
  }
}

trace::Duration Channel::on_clock(trace::Duration reading) {
  // A new period interrupts the thread and restarts its clock, so each serves for this many snapshots.
  constexpr int snapshots_per_draw = 16;
  if (clock_ && order_ && (++snapshots_since_draw_ == snapshots_per_draw || drawn_around_ != order_->period))
    change_period(clock_, draw_period());
  // The first may be from the clock of a channel that this one has replaced.
  return reading - std::exchange(clock_reading_, reading).value_or(reading);
}

}  // namespace loopscope::probes::bpf
