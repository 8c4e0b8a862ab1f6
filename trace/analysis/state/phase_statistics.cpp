#include "trace/analysis/state/phase_statistics.hpp"

#include <cmath>
#include <numeric>

#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {
namespace {

double share(Duration part, Duration whole) {
  return static_cast<double>(part.count()) / static_cast<double>(whole.count());
}

}  // namespace

void PhaseStatistics::begin_visit(Time now, Phase phase) {
  end_visit(now);
  phase_ = phase;
  busy_ = phase != Phase::poll_wait;
  visit_began_ = now;
}

void PhaseStatistics::be_in(Time now, Phase phase) {
  if (phase_ != phase) begin_visit(now, phase);
}

void PhaseStatistics::be_busy(Time now) {
  if (busy_) return;
  end_visit(now);
  busy_ = true;
}

void PhaseStatistics::begin_iteration(Time now) {
  count_until(now);
  iterations_ = iterations_.value_or(0) + 1;
  if (busy_before_iteration_) iteration_busy_.add(timed_busy_ - *busy_before_iteration_);
  busy_before_iteration_ = timed_busy_;
}

void PhaseStatistics::add(Time now, const LoopSampled& sample) {
  // A span may reach back into time that has been counted already.
  const Duration span = std::min(bounded(sample.span), now - counted_until_);
  stop(now - span);
  counted_until_ = now;
  const Duration waiting = std::min(bounded(sample.waiting), span);
  sampled_ = true;
  sampled_waiting_ += waiting;
  sampled_busy_ += span - waiting;
  if (sample.phase && sample.phase != Phase::poll_wait) weights_[index_of(*sample.phase)] += span;
  if (!sample.phase) phaseless_ += span;
  if (sample.iterations) iterations_ = iterations_.value_or(0) + *sample.iterations;
}

void PhaseStatistics::stop(Time now) {
  now = std::max(now, counted_until_);
  if (now == visit_began_) phase_.reset();
  end_visit(now);
  busy_ = false;
  busy_before_iteration_.reset();
}

void PhaseStatistics::restart(Time now) {
  PhaseStatistics fresh(now);
  fresh.phase_ = phase_;
  fresh.busy_ = busy_;
  fresh.visit_began_ = now;
  *this = std::move(fresh);
}

void PhaseStatistics::count_until(Time now) {
  if (busy_) timed_busy_ += now - counted_until_;
  counted_until_ = now;
}

void PhaseStatistics::end_visit(Time now) {
  count_until(now);
  if (!phase_) return;
  visits_[index_of(*phase_)].add(now - visit_began_);
  timed_ = true;
  phase_.reset();
}

std::optional<Duration> PhaseStatistics::estimate(Phase phase) const {
  if (!sampled_) return std::nullopt;
  if (phase == Phase::poll_wait) return sampled_waiting_;
  Duration all = std::accumulate(weights_.begin(), weights_.end(), Duration::zero());
  // A loop that shows no phases is still known to have started, or to have returned.
  if (all == weights_[index_of(Phase::startup)] + weights_[index_of(Phase::outside)] &&
      phaseless_ > Duration::zero()) {
    if (weights_[index_of(phase)] == Duration::zero()) return std::nullopt;
    all += phaseless_;
  }
  if (all == Duration::zero()) return std::nullopt;
  return Duration(
      std::llround(static_cast<double>(sampled_busy_.count()) * share(weights_[index_of(phase)], all)));
}

void PhaseStatistics::add_to(LoopReport& report) const {
  for (std::size_t i = 0; i < visits_.size(); ++i) {
    PhaseReport& phase = report.phases[i];
    phase.total = estimate(static_cast<Phase>(i));
    if (!timed_) continue;
    const Distribution visits = visits_[i].distribution();
    phase.visits = visits;
    phase.total = phase.total.value_or(Duration::zero()) + visits.total;
  }
  const Duration busy = timed_busy_ + sampled_busy_;
  report.waiting = report.phases[index_of(Phase::poll_wait)].total.value_or(Duration::zero());
  report.observed = busy + report.waiting;
  if (report.observed > Duration::zero()) report.utilization = share(busy, report.observed);
  report.iterations = timed_ ? iterations_.value_or(0) : iterations_;
  report.estimated = sampled_;
  if (timed_) report.iteration_busy = iteration_busy_.distribution();
}

}  // namespace loopscope::trace
