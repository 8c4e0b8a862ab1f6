#include "probes/capture/loop/traced_loop.hpp"

#include <cstring>

namespace loopscope::probes {

using trace::Phase;

TracedLoop::TracedLoop(Session& session, Process& process, pid_t tid, SharedLoop loop, Timing timing,
                       Instant followed_since, std::optional<Instant> found_by_probe)
    : context_{.session = session,
               .process = process,
               .thread = {process.pid(), tid},
               .loop = std::move(loop),
               .channel = session.backend.open_channel({process.pid(), tid}),
               .timing = timing,
               .found_at = found_by_probe ? *found_by_probe : session.host.now()},
      followed_since_(followed_since) {
  if (!session.options.names_requests) reader().ignore_requests();
  if (found_by_probe) {
    announce(*found_by_probe, {});
  } else {
    locate();
  }
}

void TracedLoop::announce(Instant time, trace::Duration held_for) {
  const trace::ThreadId thread = context_.thread;
  const bool is_main = thread.tid == thread.pid;
  context_.last_polled = time;
  context_.emit(
      time,
      trace::LoopFound{is_main ? "main" : "worker", context_.is_parked ? Phase::poll_wait : context_.phase,
                       held_for, context_.process.age_of(thread.tid), is_main ? "" : reader().thread_name()});
}

void TracedLoop::locate() {
  // Whatever the loop does from here on is in its records, which then correct what is read below.
  end_rest({});
  Session& session = context_.session;
  const Instant now = session.host.now();
  const LoopReading reading = reader().read().value_or(LoopReading{});
  const LoopPlace place = reader().place();
  watchdog_.restart();
  context_.channel->locate(context_.timing, address(), reading, place);
  if (!session.can_probe() && !reading.iterations) {
    if (const std::string note = context_.loop.runtime->uncounted_polls_note(); !note.empty())
      session.note_once(note);
  }
  const auto phase = context_.phase =
      is_in_poll(context_.process, context_.thread.tid, reading.epoll_fd) ? Phase::poll_wait : place.phase;

  parks_.update(reading);

  // An idle loop's clock grows old too, and a loop that has returned is held by nothing.
  const bool was_waiting = context_.is_parked || (reading.counters && reading.counters->waiting_since);
  const bool held_from_before =
      !was_waiting && phase != Phase::poll_wait && phase != Phase::outside && reading.last_ran &&
      (*reading.last_ran < followed_since_ || context_.loop.runtime->loops_start_at_any_time());
  // A loop's clock may drop the fraction of a millisecond, and itself be a millisecond behind.
  constexpr std::chrono::milliseconds clock_error(2);
  announce(now, held_from_before ? std::max<trace::Duration>(now - *reading.last_ran - clock_error, {})
                                 : trace::Duration{});
  if (context_.timing == Timing::sampled) progress_.restart(reading, now);
}

void TracedLoop::correct_phase() {
  const Instant now = context_.session.host.now();
  if (reader().place().phase == Phase::prepare) decoder_.begin_phase(Phase::prepare, now);
}

void TracedLoop::report_rest(Instant until) {
  if (is_resting() && context_.timing == Timing::sampled) progress_.report_rest(until);
}

void TracedLoop::end_rest(Instant stirred_at) {
  if (!is_resting()) return;
  report_rest(std::max(context_.session.records_read_until, stirred_at - alarm_delay));
  triggers_.skip_rest();
  rest_.stir();
}

void TracedLoop::on_record(const record& hit) {
  end_rest(time_of(hit));
  if (hit.kind == RECORD_ALARM) return rest_.on_alarm();
  watchdog_.restart();
  decoder_.decode(hit);
}

void TracedLoop::on_snapshot(TakenSnapshot taken) {
  end_rest(time_of(taken.head));
  triggers_.on_snapshot(std::move(taken));
}

std::optional<Instant> TracedLoop::calm_as_of(Instant now) const {
  if (is_resting()) return now;
  if (context_.timing == Timing::sampled || parks_.has_ever_parked() || !triggers_.is_calm())
    return std::nullopt;
  return context_.phase == Phase::poll_wait ? now : context_.last_polled;
}

std::uint64_t TracedLoop::take_forks() {
  if (!forks_) forks_ = context_.session.backend.count_forks(context_.thread.tid);
  return forks_->take();
}

void TracedLoop::stop_reading(Instant now) {
  report_rest(now);
  if (context_.timing == Timing::sampled) progress_.stop(now);
}

void TracedLoop::change_timing(Timing timing) {
  context_.found_at = context_.session.host.now();
  stop_reading(context_.found_at);
  context_.timing = timing;
  context_.counters = {};
  context_.channel.reset();
  context_.channel = context_.session.backend.open_channel(context_.thread);
  published_.reset();
  rest_.restart();
  locate();
  triggers_.restart_count();
}

void TracedLoop::publish_addresses() {
  const loop_addresses addresses = reader().addresses();
  if (published_ && std::memcmp(&*published_, &addresses, sizeof addresses) == 0) return;
  context_.channel->set_addresses(addresses);
  published_ = addresses;
  context_.has_moved = true;
}

bool TracedLoop::poll() {
  if (is_resting()) {
    report_rest(context_.session.records_read_until);
    return true;
  }
  const auto reading = reader().read();
  if (!reading) return false;
  const Instant now = context_.session.host.now();
  // This reading would span the suspension.
  if (context_.session.host.is_suspension_pending()) return true;
  publish_addresses();
  if (context_.timing == Timing::sampled) {
    progress_.report(*reading, parks_.update(*reading), now);
  } else {
    parks_.update_timed(*reading, now);
    pauses_.update_timed(*reading, now);
    watchdog_.update(reading->iterations);
    // The probes pass by a poll that does not sleep.
    if (context_.timing == Timing::probes && reading->counters) {
      context_.counters.polls = reading->counters->polls;
      context_.counters.ready = reading->counters->ready;
    }
  }
  if (reading->counters && reading->counters->last_ready_fd)
    context_.counters.last_ready_fd = reading->counters->last_ready_fd;
  const bool has_moved = context_.has_moved;
  triggers_.update(*reading, now);
  rest_.update(context_.phase == Phase::poll_wait && !reading->is_incomplete, has_moved);
  if (context_.channel->taxes_host()) {
    context_.session.note_once(
        "A loop's polls can be seen only through the kernel's syscall tracepoints. While that lasts, every "
        "syscall on this host takes about 0.25 µs longer.");
  }
  return true;
}

}  // namespace loopscope::probes
