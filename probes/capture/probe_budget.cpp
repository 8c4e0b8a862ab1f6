#include "probes/capture/probe_budget.hpp"

#include <algorithm>
#include <utility>

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr trace::Duration slot_length = 100ms;
constexpr trace::Duration least_patience = 2s;
constexpr trace::Duration most_patience = 5min;
/// Probes that had to go again within this time came back too soon.
constexpr trace::Duration probation = 30s;
/// A process that polls this seldom is idle, whatever made its probes costly.
constexpr double idle_rate = 200;

/// A fork stays slow once a process has had a probe, so one that has forked often must prove calm for long.
constexpr trace::Duration patience_after_forks = 30s;
/// Half of the limit, so that a load near it does not switch back and forth.
constexpr double calm = ProbeBudget::limit / 2;

double rate_for(Seconds cost_per_poll) {
  return std::max(calm / std::max(cost_per_poll, Seconds(1ns)).count(), idle_rate);
}

}  // namespace

ProbeBudget::ProbeBudget(const ProbeCosts& costs)
    : costs_(costs), affordable_rate_(rate_for(5 * costs.emulated_hit)) {}

trace::Duration ProbeBudget::cost_of(const record& hit) const {
  switch (hit.kind) {
    case RECORD_TIMER_FIRED:  // these come with a phase's hit
    case RECORD_TIMER_DUE:
    case RECORD_QUEUE_DEPTH:
    case RECORD_ALARM:  // it comes with or without probes
      return 0ns;
    case RECORD_JOB_STARTED:
    case RECORD_JOB_CALLBACK_BEGAN:
      return costs_.stepped_hit;
    default:
      return costs_.emulated_hit;
  }
}

void ProbeBudget::add_cost(pid_t tid, trace::Duration cost) {
  slots_.front().cost = std::max(slots_.front().cost, by_thread_[tid] += cost);
}

void ProbeBudget::charge(const record& hit) {
  add_cost(static_cast<pid_t>(hit.tid), cost_of(hit));
  if (hit.kind == RECORD_PHASE && hit.code == PHASE_CHECK) ++slots_.front().iterations;
}

void ProbeBudget::charge_forks(pid_t tid, std::uint64_t count) {
  if (count == 0) return;
  const trace::Duration cost = costs_.fork * static_cast<std::int64_t>(count);
  add_cost(tid, cost);
  slots_.front().forks += cost;
}

void ProbeBudget::hold_back(Instant now) {
  calm_since_ = slot_began_ = now;
  slots_ = {};
  by_thread_.clear();
  polls_ = 0;
}

bool ProbeBudget::can_afford_forks(Instant now, double per_second) {
  are_forks_to_blame_ = per_second * Seconds(costs_.fork).count() > calm;
  if (!are_forks_to_blame_) return true;
  patience_ = patience_after_forks;
  hold_back(now);
  return false;
}

bool ProbeBudget::is_exceeded(Instant now) {
  Slot all;
  for (const Slot& slot : slots_)
    all = {all.cost + slot.cost, all.forks + slot.forks, all.iterations + slot.iterations};
  // The readings can be late, and the newest slot is then longer.
  const Seconds late = slot_began_ == Instant() ? 0ns : std::max(now - slot_began_ - slot_length, 0ns);
  const bool is_over = all.cost > (slot_length * slots_.size() + late) * limit;
  if (is_over) {
    affordable_rate_ = rate_for(Seconds(all.cost - std::min(all.forks, all.cost)) /
                                std::max<double>(static_cast<double>(all.iterations), 1));
    are_forks_to_blame_ = 2 * all.forks > all.cost;
    const bool came_back_too_soon = resumed_ != Instant() && now - resumed_ < probation;
    patience_ = came_back_too_soon ? std::min(patience_ * 4, most_patience) : least_patience;
    hold_back(now);
  } else if (now - slot_began_ >= slot_length) {
    if (late > slot_length) slots_.front() = {};
    std::shift_right(slots_.begin(), slots_.end(), 1);
    slots_.front() = {};
    by_thread_.clear();
    slot_began_ = now;
  }
  return is_over;
}

bool ProbeBudget::can_afford(Instant now, std::uint64_t polls) {
  polls_ += polls;
  const Seconds elapsed = now - slot_began_;
  if (elapsed < slot_length * slots_.size()) return false;
  const Seconds forks = slots_.front().forks;
  const double load =
      (static_cast<double>(polls_) / affordable_rate_ + forks.count() / calm) / elapsed.count();
  const Instant calm_since = load > 1 ? now : calm_since_;
  if (forks > calm * elapsed) patience_ = std::max(patience_, patience_after_forks);
  hold_back(now);
  calm_since_ = calm_since;
  if (load > 1 || now - calm_since_ < patience_) return false;
  resumed_ = now;
  return true;
}

}  // namespace loopscope::probes
