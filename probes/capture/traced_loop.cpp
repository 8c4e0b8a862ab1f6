#include "probes/capture/traced_loop.hpp"

#include <cstring>

#include "probes/process/live/procfs.hpp"

namespace loopscope::probes {
namespace {

using trace::Phase;

/// A loop is looked at closely once it has not polled for this many intervals.
constexpr int intervals_before_sampling = 2;

}  // namespace

TracedLoop::TracedLoop(Session& session, trace::ThreadId thread, SharedLoop loop, Timing timing,
                       Instant watched_since, std::optional<Instant> found_by_probe)
    : session_(session),
      thread_(thread),
      loop_(std::move(loop)),
      timing_(timing),
      watched_since_(watched_since),
      found_at_(found_by_probe.value_or(Clock::now())),
      stall_watch_(session, thread),
      spin_watch_(session, thread),
      wakeup_watch_(session, thread, loop_),
      stacks_(session, thread, loop_) {
  if (found_by_probe) {
    announce(found_at_, {});
  } else {
    locate();
  }
}

TracedLoop::~TracedLoop() {
  if (session_.kernel) session_.kernel->remove_loop(thread_.tid);
}

void TracedLoop::announce(Instant time, trace::Duration held_for) {
  last_polled_ = time;
  emit(time, trace::LoopFound{thread_.tid == thread_.pid ? "main" : "worker", phase_, held_for});
}

void TracedLoop::tell_kernel(const LoopReading& reading, const LoopPlace& place) {
  if (timing_ == Timing::sampled && !reading.counters) poll_watch_ = session_.kernel->watch_polls();
  session_.kernel->add_loop(thread_.tid,
                            {.loop = address().value,
                             .run_frame = place.run_frame.value,
                             .epoll_fd = reading.epoll_fd,
                             .phase = place.phase ? static_cast<__u8>(*place.phase) : __u8{PHASE_UNKNOWN},
                             .reports_polls = timing_ == Timing::probes_and_tracepoints});
}

void TracedLoop::locate() {
  // Whatever the loop does from here on is in its records, which then correct what is read below.
  const Instant now = Clock::now();
  const LoopReading reading = reader().read().value_or(LoopReading{});
  const LoopPlace place = reader().place();
  if (session_.kernel) {
    tell_kernel(reading, place);
  } else if (!reading.iterations) {
    session_.note_once(
        "This libuv counts no polls, so without eBPF a stall that sets timers is split or missed. "
        "Use sudo, or Node 20 or later.");
  }
  phase_ = is_in_poll(thread_, reading.epoll_fd) ? Phase::poll_wait : place.phase;

  // An idle loop's clock grows old too, and a loop that has returned is held by nothing.
  const bool was_waiting = reading.counters && reading.counters->waiting_since;
  const bool held_from_before = !was_waiting && phase_ != Phase::poll_wait && phase_ != Phase::outside &&
                                reading.last_ran && *reading.last_ran < watched_since_;
  // libuv's clock drops the fraction of a millisecond, and may itself be a millisecond behind.
  constexpr std::chrono::milliseconds clock_error(2);
  announce(now, held_from_before ? std::max<trace::Duration>(now - *reading.last_ran - clock_error, {})
                                 : trace::Duration{});
  progress_.at = now;
  if (timing_ == Timing::sampled) progress_ = measure_progress(reading, now);
}

void TracedLoop::change_timing(Timing timing) {
  timing_ = timing;
  found_at_ = Clock::now();
  poll_watch_.reset();
  published_.reset();
  unseen_wait_ = {};
  counters_ = {};
  session_.kernel->remove_loop(thread_.tid);
  locate();
  spin_watch_.restart_count(counters_);
}

void TracedLoop::replace_reader(std::unique_ptr<LoopReader> reader) { loop_.reader = std::move(reader); }

void TracedLoop::enter(Phase phase, Instant time) {
  phase_ = phase;
  has_moved_ = true;
  if (phase == Phase::poll) last_polled_ = time;
}

void TracedLoop::begin_phase(Phase phase, Instant time) {
  if (reader().are_phases_inferred() && order_.is_refuted_by(phase, time - found_at_))
    is_out_of_order_ = true;
  // libuv's inlined phases pass no probe when they have nothing to do. A loop with markers of its own skips
  // them.
  if (timing_ != Timing::probes) {
    if (phase_ == Phase::check && phase != Phase::close) emit(time, trace::PhaseBegan{Phase::close});
    if (phase_ == Phase::timers && phase == Phase::idle) emit(time, trace::PhaseBegan{Phase::pending});
  }
  enter(phase, time);
  emit(time, trace::PhaseBegan{phase});
  if (phase == Phase::idle) emit(time, trace::IterationBegan{});
}

void TracedLoop::on_record(const record& hit) {
  const Instant time = time_of(hit);
  switch (hit.kind) {
    case RECORD_PHASE:
      if (hit.code < trace::phase_names.size()) begin_phase(static_cast<Phase>(hit.code), time);
      break;
    case RECORD_POLLED:
      enter(Phase::poll, time);
      ++counters_.polls;
      counters_.ready += hit.value;
      emit(time, trace::Polled{static_cast<std::uint32_t>(hit.value)});
      break;
    case RECORD_TIMER_FIRED:
      emit(time, trace::TimerFired{untrusted_time(hit.value)});
      break;
    case RECORD_QUEUE_DEPTH:
      if (hit.code < QUEUE_COUNT) report_depth(time, static_cast<trace::Queue>(hit.code), hit.value);
      break;
    case RECORD_DRAIN_BEGAN:
      if (hit.code < QUEUE_COUNT) emit(time, trace::DrainBegan{static_cast<trace::Queue>(hit.code)});
      break;
    case RECORD_DRAIN_ENDED:
      emit(time, trace::DrainEnded{});
      break;
    case RECORD_CALLBACK_ENDED:
      emit(time, trace::CallbackEnded{});
      break;
    default:
      break;
  }
}

void TracedLoop::on_snapshot(TakenSnapshot taken) {
  const Instant time = time_of(taken.head);
  if (taken.ready_fd) spin_watch_.saw_ready(*taken.ready_fd);
  if (const auto depth = stacks_.on_snapshot(std::move(taken), phase_))
    report_depth(time, trace::Queue::next_tick, *depth);
}

void TracedLoop::on_job_origin(TakenSnapshot taken) {
  const std::size_t bytes = taken.snapshot.bytes();
  session_.namer.add(
      {loop_, time_of(taken.head), thread_, bytes,
       [snapshot = std::move(taken.snapshot)](LoopReader& reader) { return reader.read_stack(snapshot); },
       [kind = loop_.runtime->job_kind(taken.job)](const StackReading& reading) {
         return trace::JobOrigin{kind, reading.stack()};
       }});
}

void TracedLoop::report_depth(Instant time, trace::Queue queue, std::uint64_t depth) {
  if (std::exchange(depths_.at(static_cast<std::size_t>(queue)), depth) != depth) {
    emit(time, trace::QueueDepth{queue, depth});
  }
}

void TracedLoop::publish_addresses() {
  const loop_addresses addresses = reader().addresses();
  if (published_ && std::memcmp(&*published_, &addresses, sizeof addresses) == 0) return;
  if (session_.kernel) session_.kernel->set_addresses(thread_.tid, addresses);
  published_ = addresses;
  has_moved_ = true;
}

TracedLoop::Progress TracedLoop::measure_progress(const LoopReading& reading, Instant now) {
  PollCounters counters = reading.counters.value_or(PollCounters{});
  if (!reading.counters && !session_.kernel) counters = guesses_.update(thread_, reader(), reading, now);
  if (const auto state = poll_watch_ ? session_.kernel->state_of(thread_.tid) : std::nullopt) {
    counters = {state->polls, state->ready, trace::Duration(state->waiting_total_ns)};
    if (state->waiting_since_ns != 0)
      counters.waiting_since = Instant(trace::Duration(state->waiting_since_ns));
    // The tracepoints did not see the start of a wait that was under way when they came.
    if (phase_ == Phase::poll_wait && state->polls == 0 && !counters.waiting_since) {
      unseen_wait_ += now - progress_.at;
      counters.waiting_since = now;
    }
    counters.waited += unseen_wait_;
  }
  counters_ = counters;
  phase_ = counters.waiting_since ? Phase::poll_wait : reader().place().phase;
  const trace::Duration this_wait = now - std::min(now, counters.waiting_since.value_or(now));
  return {now, counters.polls, counters.waited + this_wait, reading.iterations};
}

void TracedLoop::report_progress(const LoopReading& reading, Instant now) {
  const Progress before = progress_;
  progress_ = measure_progress(reading, now);
  trace::LoopSampled sampled{.span = now - before.at, .phase = phase_};
  // The counters are read while they change. What is too little or too much now evens out next time.
  sampled.waiting = std::clamp(progress_.waited - before.waited, {}, sampled.span);
  progress_.waited = std::max(before.waited + sampled.waiting, progress_.waited - session_.interval());
  sampled.polled =
      progress_.polls != before.polls || sampled.waiting.count() > 0 || phase_ == Phase::poll_wait;
  if (progress_.iterations >= before.iterations && before.iterations) {
    sampled.iterations = *progress_.iterations - *before.iterations;
  }
  if (sampled.polled) last_polled_ = now;
  sampled_polls_ += progress_.polls - std::min(progress_.polls, before.polls);
  has_moved_ = has_moved_ || sampled.waiting != sampled.span || progress_.polls != before.polls;
  emit(now, sampled);
}

StackSampler::Purpose TracedLoop::purpose_of_stacks(Instant now) const {
  using Purpose = StackSampler::Purpose;
  if (is_held_) return Purpose::stall;
  if (spin_watch_.is_suspicious()) return Purpose::spin;
  // A CPU clock stands still by itself while the loop is idle. A thread that takes stops has to be ended.
  const bool is_at_rest = !session_.kernel && now - last_busy_ > std::chrono::seconds(2);
  return session_.profile_period() && !is_at_rest ? Purpose::profile : Purpose::none;
}

void TracedLoop::sample(const LoopReading& reading, Instant now) {
  const bool is_busy = phase_ != Phase::poll_wait && (phase_ != Phase::outside || reading.has_work);
  is_held_ = is_busy && now - last_polled_ >= session_.interval() * intervals_before_sampling;
  stacks_.update(purpose_of_stacks(now), now);
  const auto sleep = is_busy && stacks_.wants_sleep() ? stacks_.own_sleep() : std::nullopt;
  if (is_held_)
    stall_watch_.look(reader(), sleep, now, std::exchange(sampled_stall_, last_polled_) != last_polled_);
  // The phase is as old as the last reading or record, and the loop may have begun to wait since.
  if (!sleep || is_sleep_in_poll(*sleep, reading.epoll_fd)) return;
  if (const auto depth = stacks_.sample_asleep(*sleep, phase_, now))
    report_depth(now, trace::Queue::next_tick, *depth);
}

bool TracedLoop::poll() {
  const auto reading = reader().read();
  if (!reading) return false;
  const Instant now = Clock::now();
  // This reading would span the suspension.
  if (session_.suspensions.is_pending()) return true;
  publish_addresses();
  if (timing_ == Timing::sampled) report_progress(*reading, now);

  if (reading->counters) counters_.last_ready_fd = reading->counters->last_ready_fd;
  spin_watch_.look(reader(), counters_, now);

  if (std::exchange(has_moved_, false) || phase_ != Phase::poll_wait) {
    last_busy_ = now;
    const QueueDepths depths = reader().depths();
    for (std::size_t queue = 0; queue < depths.size(); ++queue) {
      if (depths[queue]) report_depth(now, static_cast<trace::Queue>(queue), *depths[queue]);
    }
  }

  wakeup_watch_.look({reading->iterations.value_or(counters_.polls), counters_.ready},
                     depths_[QUEUE_ACTIVE_REQUESTS] > 0U, now);
  sample(*reading, now);
  return true;
}

}  // namespace loopscope::probes
