#include "probes/capture/loop/triggers.hpp"

namespace loopscope::probes {

using trace::Phase;

void Triggers::on_snapshot(TakenSnapshot taken) {
  if (taken.head.kind == RECORD_JOB_ORIGIN) return stacks_.on_job_origin(std::move(taken));
  if (taken.ready_fd) spins_.saw_ready(*taken.ready_fd);
  stacks_.on_snapshot(std::move(taken));
}

/// While a timed loop goes round briskly, its probes and its snapshots report the queues that have a backlog.
bool Triggers::are_queues_due(Instant now) const {
  const Session& session = context_.session;
  const bool is_brisk = context_.phase != Phase::poll_wait && now - context_.last_polled < session.interval();
  return context_.timing == Timing::sampled || !is_brisk || !session.profile_period() ||
         now - queues_read_at_ >= 10 * session.interval();
}

void Triggers::read_queues(Instant now) {
  queues_read_at_ = now;
  const QueueDepths depths = context_.reader().depths();
  for (std::size_t queue = 0; queue < depths.size(); ++queue)
    context_.report_depth(now, static_cast<trace::Queue>(queue), depths[queue]);
}

std::optional<SamplingOrder::Purpose> Triggers::purpose_of_stacks() const {
  using Purpose = SamplingOrder::Purpose;
  if (is_held_) return Purpose::stall;
  if (spins_.is_suspicious()) return Purpose::spin;
  return context_.session.profile_period() ? std::optional(Purpose::profile) : std::nullopt;
}

void Triggers::sample(const LoopReading& reading, Instant now) {
  constexpr int intervals_until_held = 2;
  constexpr std::chrono::seconds time_until_idle(2);
  const bool is_busy = !context_.is_parked && context_.phase != Phase::poll_wait &&
                       (context_.phase != Phase::outside || reading.has_work);
  is_held_ = is_busy && now - context_.last_polled >= context_.session.interval() * intervals_until_held;
  stacks_.update(purpose_of_stacks(), now - last_busy_ > time_until_idle, now);
  const auto sleep = is_busy && stacks_.wants_sleep() ? stacks_.own_sleep() : std::nullopt;
  if (is_held_)
    stalls_.sample(sleep, now, std::exchange(sampled_stall_, context_.last_polled) != context_.last_polled);
  // The phase is as old as the last reading or record, and the loop may have begun to wait since.
  if (sleep && sleep->epoll_fd() != reading.epoll_fd) stacks_.sample_asleep(*sleep, now);
}

void Triggers::update(const LoopReading& reading, Instant now) {
  spins_.update(now);
  if (std::exchange(context_.has_moved, false) ||
      (context_.phase != Phase::poll_wait && !context_.is_parked)) {
    last_busy_ = now;
    if (are_queues_due(now)) read_queues(now);
  }
  wakeups_.update({reading.iterations.value_or(context_.counters.polls), context_.counters.ready},
                  context_.depths[QUEUE_ACTIVE_REQUESTS] > 0U, now);
  sample(reading, now);
}

}  // namespace loopscope::probes
