#include "probes/capture/stack_sampler.hpp"

#include "probes/process/random_period.hpp"

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;

/// A new period interrupts the thread and restarts its clock, so each serves for this many snapshots.
constexpr int snapshots_per_draw = 16;

/// Enough for a vote by the time that a stall is announced, and then less, as it may go on for hours.
trace::Duration period_after(trace::Duration elapsed, trace::Duration interval) {
  if (elapsed < 200ms) return interval / 4;
  return elapsed < 2s ? interval / 2 : 25ms;
}

std::optional<trace::Duration> cpu_time_of(trace::ThreadId thread) {
  const auto times = cpu_times_of(thread);
  return times ? std::optional(times->running) : std::nullopt;
}

std::optional<std::uint64_t> depth_of(const tick_queue_reading& ticks) {
  return ticks.has_depth ? std::optional(ticks.depth) : std::nullopt;
}

/// Where the snapshot does not show the phase, only these two last long enough to go by an earlier reading.
std::optional<trace::Phase> phase_of(const Snapshot& taken, LoopReader& reader,
                                     std::optional<trace::Phase> last_seen) {
  if (const auto phase = reader.phase_in(taken)) return phase;
  return last_seen == trace::Phase::startup || last_seen == trace::Phase::outside ? last_seen : std::nullopt;
}

}  // namespace

trace::Duration StackSampler::choose_period(Instant now) const {
  const bool is_profile = purpose_ == Purpose::profile;
  trace::Duration period = session_.profile_period().value_or(trace::Duration::max());
  if (!is_profile) {
    const trace::Duration least = session_.kernel ? 0ns : ptrace::Sampler::least_period;
    period = std::min(period, std::max(period_after(now - purpose_since_, session_.interval()), least));
  }
  // A deep stack takes about 40 ns a frame to walk, and a stop lasts long on a busy machine. The thread is to
  // lose 2% of its time to either at most, or 5% while there is a verdict to reach, which needs its samples.
  const trace::Duration cost = stops_ ? stops_->usual_stop() : 40ns * std::int64_t(frames_passed_over_);
  return std::max(period, is_profile ? std::min<trace::Duration>(50 * cost, 250ms)
                                     : std::min<trace::Duration>(20 * cost, 25ms));
}

void StackSampler::update(Purpose purpose, Instant now) {
  const bool has_new_purpose = std::exchange(purpose_, purpose) != purpose;
  if (has_new_purpose) purpose_since_ = now;
  sleep_weight_ = {};
  if (purpose == Purpose::none) {
    clock_ = {};
    stops_.reset();
    last_look_for_sleep_.reset();
    return;
  }
  period_ = choose_period(now);
  if (session_.kernel) {
    run_clock(has_new_purpose && purpose != Purpose::profile, now);
  } else {
    const ptrace::Sampler::Order order{period_, loop_.reader->addresses(), purpose == Purpose::profile,
                                       purpose == Purpose::spin};
    if (stops_) {
      stops_->change(order);
    } else {
      clock_reading_ = {};
      stops_ = session_.sampler.start(thread_, order);
    }
  }

  // Readings come about once an interval, at random, which is as often as a sleep can be looked for.
  const trace::Duration since = now - last_look_for_sleep_.value_or(now - session_.interval());
  if (last_look_for_sleep_ && purpose == Purpose::profile && since + session_.interval() < period_) return;
  last_look_for_sleep_ = now;
  sleep_weight_ = std::min(since, longest_weight());
}

trace::Duration StackSampler::draw_period() {
  snapshots_since_draw_ = 0;
  drawn_around_ = period_;
  return random_period(period_);
}

void StackSampler::run_clock(bool has_new_period, Instant now) {
  // Otherwise a new period waits for the next snapshot: restarting the clock at each reading would starve it.
  if (clock_ && has_new_period) bpf::change_period(clock_, draw_period());
  if (clock_ || !clock_attempts_.is_due(now)) return;
  clock_reading_ = {};
  clock_ = session_.kernel->start_snapshots(thread_.tid, draw_period());
  if (clock_) {
    clock_attempts_ = {};
  } else if (!session_.kernel->start_snapshots(::gettid(), 1h)) {
    session_.note_once(
        "Running threads have no stacks, because perf events are refused. Add CAP_SYS_ADMIN, or use "
        "--backend ptrace.");
  }
}

/// A sample that follows lost ones, or a pause of the tracer's, must not stand for all of that time.
trace::Duration StackSampler::longest_weight() const { return std::max<trace::Duration>(50ms, 2 * period_); }

trace::Duration StackSampler::weigh(trace::Duration elapsed, Instant time) {
  if (elapsed <= 0ns) return period_;
  if (purpose_ == Purpose::profile) return std::min(elapsed, longest_weight()) + std::exchange(carried_, {});
  // At a low rate, the first sample of a stall would stand for much that came before the stall.
  const trace::Duration held =
      std::max<trace::Duration>(time - purpose_since_, 0ns) + 2 * session_.interval();
  if (elapsed > held) carried_ = std::min(carried_ + elapsed - held, session_.profile_period().value_or(0ns));
  return std::min({elapsed, held, longest_weight()});
}

std::optional<Sleep> StackSampler::own_sleep() {
  const std::uint64_t mark = stops_ ? stops_->stop_mark() : 0;
  const auto sleep = sleeps_.read();
  return !stops_ || (mark % 2 == 0 && mark == stops_->stop_mark()) ? sleep : std::nullopt;
}

void StackSampler::send(Instant time, std::shared_ptr<const Snapshot> taken, trace::StackSample sample) {
  const std::size_t bytes = taken->bytes();
  session_.namer.add({loop_, time, thread_, bytes,
                      [taken = std::move(taken)](LoopReader& reader) { return reader.read_stack(*taken); },
                      [sample = std::move(sample)](const StackReading& reading) {
                        trace::StackSample named = sample;
                        // Waiting for the collector's other threads is garbage collection too.
                        if (sample.activity != trace::Activity::asleep ||
                            reading.activity == trace::Activity::gc)
                          named.activity = reading.activity;
                        named.stack = reading.stack();
                        return named;
                      }});
}

std::optional<std::uint64_t> StackSampler::on_snapshot(TakenSnapshot taken,
                                                       std::optional<trace::Phase> phase) {
  if (clock_ && (++snapshots_since_draw_ == snapshots_per_draw || drawn_around_ != period_))
    bpf::change_period(clock_, draw_period());
  const snapshot_head head = taken.snapshot.head;
  frames_passed_over_ = head.outer.depth;
  const trace::Duration elapsed = taken.clock - std::exchange(clock_reading_, taken.clock);
  // Going to sleep in the poll and waking from it take CPU time, but count as waiting.
  const auto syscall = static_cast<long>(head.registers.value[CPU_SYSCALL_NUMBER]);
  phase = phase_of(taken.snapshot, *loop_.reader, phase);
  const bool is_waiting = cpu_is_waiting_poll(&head.registers, syscall) &&
                          phase.value_or(trace::Phase::poll) == trace::Phase::poll;
  if (is_waiting && purpose_ == Purpose::profile) return std::nullopt;
  send(time_of(taken.head), std::make_shared<Snapshot>(std::move(taken.snapshot)),
       {.weight = weigh(elapsed, time_of(taken.head)), .phase = phase});
  return depth_of(head.ticks);
}

std::optional<std::uint64_t> StackSampler::sample_asleep(const Sleep& sleep,
                                                         std::optional<trace::Phase> phase, Instant now) {
  tick_queue_reading ticks{};
  if (const auto cpu_time = cpu_time_of(thread_); !asleep_ || !cpu_time || cpu_time != asleep_at_) {
    const Memory& live = loop_.runtime->memory();
    const CachedMemory memory(live);
    const loop_addresses addresses = loop_.reader->addresses();
    cpu_registers registers{};
    registers.value[CPU_STACK_POINTER] = sleep.stack_pointer.value;
    registers.value[CPU_PROGRAM_COUNTER] = sleep.program_counter.value;
    Snapshot taken = take_snapshot(memory, addresses, registers);
    if (taken.head.state != V8_STATE_COLLECTING)
      read_tick_queue(&live, &addresses.node.ticks, TICK_MAX_BUFFERS, &ticks);
    // It has woken meanwhile, so what was read need not fit together. The time was sleep all the same.
    if (sleeps_.read() != sleep || cpu_time_of(thread_) != cpu_time) {
      taken = {{.state = taken.head.state, .phase_word = taken.head.phase_word}};
      ticks = {};
    }
    asleep_ = std::make_shared<Snapshot>(std::move(taken));
    asleep_at_ = cpu_time;
  }
  send(now, asleep_,
       {.activity = trace::Activity::asleep,
        .weight = sleep_weight_,
        .phase = phase_of(*asleep_, *loop_.reader, phase)});
  return depth_of(ticks);
}

}  // namespace loopscope::probes
