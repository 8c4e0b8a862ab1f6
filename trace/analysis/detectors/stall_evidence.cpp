#include "trace/analysis/detectors/stall_evidence.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "trace/analysis/state/context.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

using Reading = std::optional<std::uint64_t>;

constexpr std::size_t max_blocks = 64;

bool moved(Reading before, Reading after) { return before && after && *before != *after; }

void add_growth(Reading& sum, Reading before, Reading after) {
  if (before && after && *after >= *before) sum = sum.value_or(0) + (*after - *before);
}

void keep_if_longer(std::array<Duration, 3>& holds, Duration hold) {
  for (Duration& kept : holds) {
    if (hold > kept) std::swap(hold, kept);
  }
}

/// A listener for unhandled rejections runs from there too, but its time is the program's own.
bool is_in_rejections(const Stack& stack) {
  const auto found = std::ranges::find_if(stack, [](const Frame& frame) {
    return frame.owner != Frame::Owner::runtime || handles_rejections(frame);
  });
  return found != stack.end() && handles_rejections(*found);
}

}  // namespace

void Turnovers::add(Time now, bool turned_over) {
  const Duration gap = now - std::exchange(last_read_, now).value_or(now);
  observed += gap;
  if (turned_over) {
    ++count;
    keep_if_longer(holds_, std::exchange(hold_, {}));
  } else {
    hold_ += gap;
  }
}

Duration Turnovers::longest_holds(Duration at_least) const {
  auto holds = holds_;
  keep_if_longer(holds, hold_);
  Duration sum{};
  for (const Duration hold : holds) {
    if (hold >= at_least) sum += hold;
  }
  return sum;
}

void QueueTrend::add(std::uint64_t depth) {
  if (last_ && depth != *last_) net_falls_ += depth < *last_ ? 1 : -1;
  peak_ = std::max(peak_, depth);
  last_ = depth;
}

bool QueueTrend::is_deep() const {
  constexpr std::uint64_t many = 32;
  return peak_ >= many;
}

bool QueueTrend::is_draining(std::uint64_t turnovers) const {
  return is_deep() && net_falls_ > 0 && 3 * static_cast<std::uint64_t>(net_falls_) >= turnovers;
}

void StallEvidence::add(Time now, const StallSample& sample) {
  ++samples;
  latest_.asleep = sample.asleep;
  if (sample.asleep) ++asleep_;
  if (sample.in_microtask) ++in_microtask;
  last_sample = now;
  add_growth(ticks_queued, latest_.ticks_queued, sample.ticks_queued);
  add_growth(microtasks_run, latest_.microtasks_run, sample.microtasks_run);
  if (sample.ticks_queued) latest_.ticks_queued = sample.ticks_queued;
  if (sample.tick_mark || sample.microtasks_run) add_job_progress(now, sample);
  if (sample.callback_mark)
    callbacks.add(now,
                  moved(std::exchange(latest_.callback_mark, sample.callback_mark), sample.callback_mark));
  if (sample.cpu_time) add_cpu_time(now, bounded(*sample.cpu_time));
  if (sample.collector_cpu_time && latest_.collector_cpu_time)
    accumulate(collector_time_, bounded(*sample.collector_cpu_time) - bounded(*latest_.collector_cpu_time));
  latest_.collector_cpu_time = sample.collector_cpu_time;
  if (sample.heap_bytes && sample.heap_limit) heap = HeapUse{*sample.heap_bytes, *sample.heap_limit};
}

void StallEvidence::add(const Paused& paused) {
  ++paused_;
  paused_by_ = paused.by;
}

void StallEvidence::add(const QueueDepth& depth) {
  if (depth.queue == Queue::next_tick) tick_queue.add(depth.depth);
  if (depth.queue == Queue::microtask) microtask_queue.add(depth.depth);
}

void StallEvidence::add(Time now, const StackSample& sample) {
  if (sample.activity == Activity::asleep) return;
  // Whether this is the stack of the last StallSample, and that was a sleep.
  const auto explains_sleep = [&] { return now == last_sample && std::exchange(latest_.asleep, false); };
  if (sample.activity == Activity::gil_wait) {
    if (!explains_sleep()) return;
    ++asleep_for_gil_;
    if (const auto futex = blocks_.find({"futex", ""}); futex != blocks_.end() && --futex->second == 0)
      blocks_.erase(futex);
  } else if (sample.activity == Activity::gc && explains_sleep()) {
    ++asleep_in_gc_;
  } else {
    accumulate(on_cpu_.at(static_cast<std::size_t>(sample.activity)), sample.weight);
    if (is_in_rejections(sample.stack)) accumulate(in_rejections_, sample.weight);
  }
}

void StallEvidence::add(const Blocked& blocked) {
  std::pair key(blocked.syscall, blocked.object);
  if (blocks_.size() >= max_blocks && !blocks_.contains(key)) key.second.clear();
  if (blocks_.size() < 2 * max_blocks || blocks_.contains(key)) ++blocks_[key];
}

void StallEvidence::add_job_progress(Time now, const StallSample& sample) {
  const bool tick = moved(latest_.tick_mark, sample.tick_mark);
  const bool microtask = moved(latest_.microtasks_run, sample.microtasks_run);
  if (tick) ++tick_turnovers;
  if (microtask) ++microtask_turnovers;
  queued_jobs.add(now, tick || microtask);
  if (sample.tick_mark) latest_.tick_mark = sample.tick_mark;
  if (sample.microtasks_run) latest_.microtasks_run = sample.microtasks_run;
}

void StallEvidence::add_cpu_time(Time now, Duration total) {
  if (latest_.cpu_time && total >= *latest_.cpu_time) {
    cpu_span_ += now - cpu_read_;
    accumulate(cpu_time_, total - *latest_.cpu_time);
  }
  latest_.cpu_time = total;
  cpu_read_ = now;
}

std::optional<Blocked> StallEvidence::main_block() const {
  const auto most = std::ranges::max_element(blocks_, {}, [](const auto& entry) { return entry.second; });
  if (most == blocks_.end()) return std::nullopt;
  return Blocked{most->first.first, most->first.second};
}

double StallEvidence::share_in_rejections() const {
  const Duration sampled = std::accumulate(on_cpu_.begin(), on_cpu_.end(), Duration::zero());
  return std::chrono::duration<double>(in_rejections_) / std::max(sampled, Duration(1));
}

double StallEvidence::lost_to_collector(double waiting, double running) const {
  // The same threads compile, so something else must show that they were collecting.
  const bool has_collected = asleep_in_gc_ > 0 ||
                             on_cpu_.at(static_cast<std::size_t>(Activity::gc)) > Duration::zero() ||
                             (heap && heap->is_nearly_full());
  if (!has_collected || collector_time_ == Duration::zero() || cpu_span_ == Duration::zero()) return 0;
  const double collecting = Seconds(collector_time_) / cpu_span_;
  // A quota stops all threads at once, for the time that they have used between them.
  return quota.empty() ? std::min(waiting, collecting) : waiting * collecting / (collecting + running);
}

std::optional<TimeSplit> StallEvidence::split(Duration duration) const {
  if (samples == 0) return std::nullopt;
  const auto part = [&](double share) {
    return Duration(std::llround(share * static_cast<double>(duration.count())));
  };
  const auto of_samples = [&](std::uint64_t count) {
    return static_cast<double>(count) / static_cast<double>(samples);
  };
  // CPU time is measured and sleep only sampled, so sleep gives way where the two add up to too much.
  const double running =
      cpu_span_ > Duration::zero() ? std::min(Seconds(cpu_time_) / cpu_span_, 1.0) : 1 - of_samples(asleep_);
  const double sleeping = std::min(of_samples(asleep_), 1 - running);
  const double sleeping_in_gc = std::min(of_samples(asleep_in_gc_), sleeping);
  const double sleeping_for_gil = std::min(of_samples(asleep_for_gil_), sleeping - sleeping_in_gc);
  const double waiting = 1 - running - sleeping;
  const double waiting_in_gc = lost_to_collector(waiting, running);
  TimeSplit time{.on_cpu = part(running),
                 .asleep = part(sleeping - sleeping_in_gc - sleeping_for_gil),
                 .waiting_for_cpu = part(waiting - waiting_in_gc)};
  if (asleep_for_gil_ > 0) time.waiting_for_gil = part(sleeping_for_gil);

  const Duration sampled = std::accumulate(on_cpu_.begin(), on_cpu_.end(), Duration::zero());
  if (sampled == Duration::zero() && asleep_in_gc_ == 0 && waiting_in_gc == 0) return time;
  const auto share = [&](Activity activity) {
    if (sampled == Duration::zero()) return activity == Activity::gc ? running : 0;
    return running * (Seconds(on_cpu_.at(static_cast<std::size_t>(activity))) / sampled);
  };
  time.javascript = part(share(Activity::javascript));
  time.native = part(share(Activity::native));
  time.gc = part(share(Activity::gc) + sleeping_in_gc + waiting_in_gc);
  return time;
}

}  // namespace loopscope::trace
