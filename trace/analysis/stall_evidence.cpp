#include "trace/analysis/stall_evidence.hpp"

#include <utility>

#include "trace/analysis/context.hpp"

namespace loopscope::trace {
namespace {

using Reading = std::optional<std::uint64_t>;

bool moved(Reading before, Reading after) { return before && after && *before != *after; }

void add_growth(Reading& sum, Reading before, Reading after) {
  if (before && after && *after >= *before) sum = sum.value_or(0) + (*after - *before);
}

void keep_if_longer(std::array<Duration, 3>& holds, Duration hold) {
  for (Duration& kept : holds) {
    if (hold > kept) std::swap(hold, kept);
  }
}

}  // namespace

void StallEvidence::add(Time now, const StallSample& sample) {
  ++samples;
  if (sample.asleep) ++asleep;
  if (sample.in_microtask) ++in_microtask;
  last_sample = now;
  add_growth(ticks_queued, latest_.ticks_queued, sample.ticks_queued);
  add_growth(microtasks_run, latest_.microtasks_run, sample.microtasks_run);
  if (sample.ticks_queued) latest_.ticks_queued = sample.ticks_queued;
  if (sample.tick_mark || sample.microtasks_run) add_marks(now, sample);
  if (sample.cpu_time) add_cpu_time(now, bounded(*sample.cpu_time));
}

void StallEvidence::add_marks(Time now, const StallSample& sample) {
  const Duration gap = latest_.tick_mark || latest_.microtasks_run ? now - marks_read_ : Duration::zero();
  const bool tick = moved(latest_.tick_mark, sample.tick_mark);
  const bool microtask = moved(latest_.microtasks_run, sample.microtasks_run);
  if (tick) ++tick_turnovers;
  if (microtask) ++microtask_turnovers;
  if (tick || microtask) {
    ++turnovers;
    keep_if_longer(holds_, std::exchange(hold_, {}));
  } else {
    hold_ += gap;
  }
  marked += gap;
  marks_read_ = now;
  if (sample.tick_mark) latest_.tick_mark = sample.tick_mark;
  if (sample.microtasks_run) latest_.microtasks_run = sample.microtasks_run;
}

void StallEvidence::add_cpu_time(Time now, Duration total) {
  if (latest_.cpu_time && total >= *latest_.cpu_time) {
    cpu_span += now - cpu_read_;
    cpu_time = std::min(cpu_time + (total - *latest_.cpu_time), bounded(Duration::max()));
  }
  latest_.cpu_time = total;
  cpu_read_ = now;
}

Duration StallEvidence::longest_holds(Duration at_least) const {
  auto holds = holds_;
  keep_if_longer(holds, hold_);
  Duration sum{};
  for (const Duration hold : holds) {
    if (hold >= at_least) sum += hold;
  }
  return sum;
}

}  // namespace loopscope::trace
