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

/// docs/performance.md has the measurements.
trace::Duration cost_of(const record& hit) {
  switch (hit.kind) {
    case RECORD_PHASE:
      return hit.code == PHASE_POLL_WAIT ? 500ns : 1800ns;
    case RECORD_POLLED:
      return 500ns;
    case RECORD_TIMER_FIRED:  // these come with a phase's hit
    case RECORD_TIMER_DUE:
    case RECORD_QUEUE_DEPTH:
      return 0ns;
    case RECORD_JOB_STARTED:  // the kernel single-steps these two
    case RECORD_JOB_CALLBACK_BEGAN:
      return 6us;
    default:
      return 1800ns;
  }
}

}  // namespace

void ProbeBudget::charge(const record& hit) {
  Slot& slot = slots_.front();
  slot.cost = std::max(slot.cost, costs_[hit.tid] += cost_of(hit));
  if (hit.kind == RECORD_PHASE && hit.code == PHASE_IDLE) ++slot.iterations;
}

bool ProbeBudget::is_exceeded(Instant now) {
  Slot all;
  for (const Slot& slot : slots_) all = {all.cost + slot.cost, all.iterations + slot.iterations};
  // The readings can be late, and the newest slot is then longer.
  const Seconds late = slot_began_ == Instant() ? 0ns : std::max(now - slot_began_ - slot_length, 0ns);
  const bool is_over = all.cost > (slot_length * slots_.size() + late) * limit;
  if (is_over) {
    // Half of the limit, so that a load near it does not switch back and forth.
    affordable_rate_ =
        std::max(static_cast<double>(all.iterations) / Seconds(all.cost).count() * limit / 2, idle_rate);
    const bool came_back_too_soon = resumed_ != Instant() && now - resumed_ < probation;
    patience_ = came_back_too_soon ? std::min(patience_ * 4, most_patience) : least_patience;
    calm_since_ = now;
    slots_ = {};
    polls_ = 0;
  }
  if (is_over || now - slot_began_ >= slot_length) {
    if (late > slot_length) slots_.front() = {};
    std::shift_right(slots_.begin(), slots_.end(), 1);
    slots_.front() = {};
    costs_.clear();
    slot_began_ = now;
  }
  return is_over;
}

bool ProbeBudget::can_afford(Instant now, std::uint64_t polls) {
  polls_ += polls;
  const Seconds elapsed = now - slot_began_;
  if (elapsed < slot_length * slots_.size()) return false;
  slot_began_ = now;
  if (static_cast<double>(std::exchange(polls_, 0)) > affordable_rate_ * elapsed.count()) calm_since_ = now;
  if (now - calm_since_ < patience_) return false;
  resumed_ = now;
  return true;
}

}  // namespace loopscope::probes
