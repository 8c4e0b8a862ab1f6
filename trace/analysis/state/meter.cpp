#include "trace/analysis/state/meter.hpp"

#include <numeric>
#include <utility>

#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {
namespace {

void add_time(LoopGauge& gauge, const LoopReport& before, const LoopReport& after) {
  const Duration observed = after.observed - before.observed;
  if (observed <= Duration::zero()) return;
  const double waiting = std::clamp(Seconds(after.waiting - before.waiting) / observed, 0.0, 1.0);
  gauge.utilization = 1 - waiting;
  auto& shares = gauge.phase_shares;
  for (std::size_t phase = 0; phase < shares.size(); ++phase) {
    const Duration growth =
        after.phases[phase].total.value_or(Duration()) - before.phases[phase].total.value_or(Duration());
    shares[phase] = std::max(Seconds(growth) / observed, 0.0);
  }
  // Each new sample revises the estimates of all the time before, so they are only a key to this interval's.
  shares[index_of(Phase::poll_wait)] = 0;
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = sum > 0 ? share / sum * (1 - waiting) : 0;
  shares[index_of(Phase::poll_wait)] = waiting;
  for (std::size_t phase = 0; phase < shares.size(); ++phase)
    gauge.phase_time[phase] += std::chrono::duration_cast<Duration>(observed * shares[phase]);
}

}  // namespace

void Meter::update(Status status) {
  std::map<ThreadId, LoopGauge> loops;
  for (LoopStatus& loop : std::exchange(status.loops, {})) {
    const ThreadId thread = loop.totals.thread;
    LoopGauge& gauge = loops[thread];
    // A thread that execs, or whose id is used again, starts from nothing.
    if (const auto known = loops_.find(thread);
        known != loops_.end() && known->second.now.totals.observed <= loop.totals.observed)
      gauge = std::move(known->second);
    add_time(gauge, gauge.now.totals, loop.totals);
    gauge.delays.push_back(std::max(loop.delays.max_since(gauge.now.delays), loop.held_for));
    if (gauge.delays.size() > remembered_intervals) gauge.delays.pop_front();
    const auto process = std::ranges::lower_bound(status.processes, thread.pid, {}, &ProcessReport::pid);
    gauge.sampled =
        process != status.processes.end() && process->pid == thread.pid && process->detail == Detail::sample;
    gauge.now = std::move(loop);
  }
  loops_ = std::move(loops);
  status_ = std::move(status);
}

}  // namespace loopscope::trace
