#include "probes/capture/loop/stack_sampler.hpp"

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;

/// Enough for a vote by the time that a stall is announced, and then less, as it may go on for hours.
trace::Duration period_after(trace::Duration elapsed, trace::Duration interval) {
  if (elapsed < 200ms) return interval / 4;
  return elapsed < 2s ? interval / 2 : 25ms;
}

}  // namespace

trace::Duration StackSampler::choose_period(Instant now) const {
  const bool is_profile = purpose_ == Purpose::profile;
  trace::Duration period = session_.profile_period().value_or(trace::Duration::max());
  if (!is_profile) {
    const trace::Duration least = session_.backend.traits().least_period;
    period = std::min(period, std::max(period_after(now - purpose_since_, session_.interval()), least));
  }
  // A deep stack is slow to walk, and a stop lasts long on a busy machine. The thread is to lose 2% of its
  // time to either at most, or 5% while there is a verdict to reach, which needs its samples.
  return std::max(period, is_profile ? std::min<trace::Duration>(50 * cost_, 250ms)
                                     : std::min<trace::Duration>(20 * cost_, 25ms));
}

void StackSampler::update(std::optional<Purpose> purpose, bool is_idle, Instant now) {
  if (std::exchange(purpose_, purpose) != purpose) purpose_since_ = now;
  sleep_weight_ = {};
  if (!purpose) {
    context_.channel->sample(std::nullopt, now);
    last_sleep_check_.reset();
    return;
  }
  period_ = choose_period(now);
  context_.channel->sample(SamplingOrder{*purpose, period_, is_idle && purpose == Purpose::profile}, now);

  // Readings come about once an interval, at random, which is as often as a sleep can be checked for.
  const trace::Duration since = now - last_sleep_check_.value_or(now - session_.interval());
  if (last_sleep_check_ && purpose == Purpose::profile && since + session_.interval() < period_) return;
  last_sleep_check_ = now;
  recent_sleeps_ <<= 1U;
  sleep_weight_ = std::min(since, longest_weight());
}

bool StackSampler::is_calm() const {
  // Only a reading can catch a sleep, so a loop that sleeps much needs them at the profile's rate.
  constexpr std::size_t few = 3;
  return !purpose_ ||
         (purpose_ == Purpose::profile && period_ >= session_.interval() && recent_sleeps_.count() <= few);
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
  return context_.unless_stopped([&] { return context_.process.sleep_of(context_.thread.tid); });
}

/// Where the snapshot does not show the phase, only these two last long enough to go by an earlier reading.
std::optional<trace::Phase> StackSampler::phase_of(const Snapshot& taken) const {
  if (const auto phase = context_.reader().phase_in(taken)) return phase;
  const auto last_seen = context_.phase;
  return last_seen == trace::Phase::startup || last_seen == trace::Phase::outside ? last_seen : std::nullopt;
}

void StackSampler::send(Instant time, std::shared_ptr<const Snapshot> taken, trace::StackSample sample) {
  const std::size_t bytes = taken->bytes();
  session_.namer.add({context_.loop, time, context_.thread, bytes,
                      [taken = std::move(taken)](LoopReader& reader) { return reader.read_stack(*taken); },
                      [sample = std::move(sample)](const StackReading& reading) {
                        trace::StackSample named = sample;
                        if (sample.activity != trace::Activity::asleep || reading.explains_sleep())
                          named.activity = reading.activity;
                        std::tie(named.stack, named.awaiting) = reading.stack_and_awaiting();
                        named.request = reading.request;
                        named.task = reading.task;
                        named.gil_holder = reading.gil_holder;
                        return named;
                      }});
}

void StackSampler::on_snapshot(TakenSnapshot taken) {
  const Instant time = time_of(taken.head);
  const auto phase = phase_of(taken.snapshot);
  cost_ = taken.cost;
  // Going to sleep in the poll and waking from it take CPU time, but count as waiting.
  const bool is_waiting = taken.is_waiting && phase.value_or(trace::Phase::poll) == trace::Phase::poll;
  if (is_waiting && purpose_ == Purpose::profile) return;
  context_.report_depth(time, trace::Queue::next_tick, taken.snapshot.tick_depth());
  send(time, std::make_shared<Snapshot>(std::move(taken.snapshot)),
       {.weight = weigh(taken.elapsed, time), .phase = phase});
}

void StackSampler::on_job_origin(TakenSnapshot taken) {
  const std::size_t bytes = taken.snapshot.bytes();
  session_.namer.add(
      {context_.loop, time_of(taken.head), context_.thread, bytes,
       [snapshot = std::move(taken.snapshot)](LoopReader& reader) { return reader.read_stack(snapshot); },
       [kind = context_.loop.runtime->job_kind(taken.job)](const StackReading& reading) {
         auto [stack, awaiting] = reading.stack_and_awaiting();
         return trace::JobOrigin{kind, std::move(stack), std::move(awaiting), reading.request};
       }});
}

void StackSampler::sample_asleep(const Sleep& sleep, Instant now) {
  recent_sleeps_.set(0);
  const auto times = context_.process.cpu_times_of(context_.thread.tid);
  if (!asleep_ || !times || times->running != asleep_at_) {
    // If the thread has woken meanwhile, this has no frames. The time was sleep all the same.
    asleep_ = std::make_shared<Snapshot>(context_.reader().snapshot_asleep(sleep));
    asleep_at_ = times && times->is_exact ? std::optional(times->running) : std::nullopt;
    context_.report_depth(now, trace::Queue::next_tick, asleep_->tick_depth());
  }
  send(now, asleep_,
       {.activity = trace::Activity::asleep, .weight = sleep_weight_, .phase = phase_of(*asleep_)});
}

}  // namespace loopscope::probes
