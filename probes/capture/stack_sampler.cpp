#include "probes/capture/stack_sampler.hpp"

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;

/// Enough for a vote by the time that a stall is announced, and then less, as it may go on for hours.
trace::Duration period_after(trace::Duration elapsed, trace::Duration interval) {
  if (elapsed < 200ms) return interval / 4;
  return elapsed < 2s ? interval / 2 : 25ms;
}

std::optional<trace::Duration> cpu_time_of(trace::ThreadId thread) {
  const auto times = cpu_times_of(thread);
  return times ? std::optional(times->running) : std::nullopt;
}

}  // namespace

void StackSampler::keep_running(LoopReader& reader, Instant now, bool is_spinning) {
  since_last_call_ = started_ ? now - last_call_ : session_.interval();
  last_call_ = now;
  if (!started_) started_ = now;
  trace::Duration period = period_after(now - *started_, session_.interval());
  if (!session_.kernel) period = std::max<trace::Duration>(period, ptrace::Sampler::least_period);
  // The first stop is not put off, since a short stall may have no other.
  if (stops_) period = std::max(period, session_.sampler.least_time_between_stops());
  const bool is_new = std::exchange(period_, period) != period || (!clock_ && !stops_);
  if (is_new) reader.forget_code();
  if (session_.kernel) {
    if (is_new) clock_ = session_.kernel->start_snapshots(thread_.tid, period);
    if (!clock_ && !session_.kernel->start_snapshots(::gettid(), 1h)) {
      session_.note_once(
          "Running threads have no stacks, because perf events are refused. Add CAP_SYS_ADMIN, or use "
          "--backend ptrace.");
    }
    return;
  }
  const ptrace::Sampler::Order order{period, reader.addresses(), is_spinning};
  if (stops_) return stops_->change(order);
  stops_ = session_.sampler.start(thread_, order);
}

void StackSampler::stop() {
  clock_ = {};
  stops_.reset();
  started_.reset();
}

std::optional<Sleep> StackSampler::own_sleep() const {
  const std::uint64_t mark = stops_ ? stops_->stop_mark() : 0;
  const auto sleep = sleep_of(thread_);
  return !stops_ || (mark % 2 == 0 && mark == stops_->stop_mark()) ? sleep : std::nullopt;
}

std::optional<std::uint64_t> StackSampler::on_snapshot(LoopReader& reader, const snapshot_record& hit) {
  trace::StackSample sample = reader.read_stack(hit.snapshot);
  sample.weight = period_;
  session_.events.add(time_of(hit.head), thread_, std::move(sample));
  return hit.snapshot.ticks.has_depth ? std::optional(hit.snapshot.ticks.depth) : std::nullopt;
}

std::optional<std::uint64_t> StackSampler::sample_asleep(LoopReader& reader, const Sleep& sleep,
                                                         Instant now) {
  tick_queue_reading ticks{};
  const auto cpu_time = cpu_time_of(thread_);
  if (cpu_time != asleep_at_) {
    const ProcessMemory memory(thread_.pid);
    const loop_addresses addresses = reader.addresses();
    const auto taken = std::make_unique_for_overwrite<snapshot>();
    taken->registers = {};
    taken->registers.value[CPU_STACK_POINTER] = sleep.stack_pointer.value;
    taken->registers.value[CPU_PROGRAM_COUNTER] = sleep.program_counter.value;
    take_snapshot(&memory, &addresses, taken.get());
    read_tick_queue(&memory, &addresses.node.ticks, TICK_MAX_BUFFERS, &ticks);
    // It has woken meanwhile, so what was read need not fit together.
    if (sleep_of(thread_) != sleep || cpu_time_of(thread_) != cpu_time) return std::nullopt;
    asleep_ = reader.read_stack(*taken);
    if (asleep_.activity != trace::Activity::gc) asleep_.activity = trace::Activity::asleep;
    asleep_at_ = cpu_time;
  }
  asleep_.weight = since_last_call_;
  session_.events.add(now, thread_, asleep_);
  const bool is_collecting = asleep_.activity == trace::Activity::gc;
  return ticks.has_depth && !is_collecting ? std::optional(ticks.depth) : std::nullopt;
}

}  // namespace loopscope::probes
