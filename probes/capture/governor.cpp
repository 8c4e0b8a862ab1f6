#include "probes/capture/governor.hpp"

#include <fmt/core.h>

namespace loopscope::probes {

using namespace std::chrono_literals;

ProbeBudget& Governor::open_budget() {
  return budget_.emplace(session_.backend.costs_of(runtime_.probes(session_.options.detail)));
}

bool Governor::has_room_for_idle(const Session& session, const Runtime& runtime) {
  // To sample a loop that keeps no counters would cost the whole host.
  return session.probed_processes < (runtime.keeps_counters() ? most_probed_while_idle : most_probed);
}

bool Governor::starts_with_probes(std::optional<double> forks_per_second) {
  if ((is_crowded_out_ = !has_room_for_idle(session_, runtime_))) {
    session_.note_once(fmt::format(
        "With over {} processes, those that are idle are sampled until they have work. To time them all, use "
        "--detail phases.",
        most_probed_while_idle));
    return false;
  }
  const Instant now = session_.host.now();
  ProbeBudget& budget = open_budget();
  constexpr auto negligible_fork_cost = 100us;
  if (!forks_per_second && runtime_.keeps_counters() && budget.costs().fork > negligible_fork_cost) {
    budget.hold_back(now);
    return false;
  }
  if (budget.can_afford_forks(now, forks_per_second.value_or(0))) return true;
  session_.events.add(
      now, {pid_, 0},
      trace::Note{fmt::format("Process {} is sampled while it starts children this often, because "
                              "probes would slow each fork. To time it, use --detail phases.",
                              pid_)});
  return false;
}

void Governor::charge(const record& hit) {
  if (budget_) budget_->charge(hit);
  if (hit.kind == RECORD_PHASE && hit.code == PHASE_CHECK) ++polls_;
}

void Governor::charge_forks(pid_t tid, std::uint64_t count) {
  if (budget_) budget_->charge_forks(tid, count);
}

void Governor::count_polls(std::uint64_t polls, Instant now) {
  constexpr auto longest_between_polls_at_work = 100ms;
  polls_ += polls;
  if (now - counted_since_ < 1s) return;
  const auto at_work = static_cast<std::uint64_t>((now - counted_since_) / longest_between_polls_at_work);
  if (std::exchange(polls_, 0) >= at_work) {
    last_active_ = now;
    is_crowded_out_ = false;
  }
  counted_since_ = now;
}

bool Governor::may_keep_probes(Instant now) const {
  constexpr auto time_until_idle = 1min;
  return session_.probed_processes <= most_probed_while_idle || now - last_active_ < time_until_idle ||
         !runtime_.keeps_counters();
}

void Governor::note_excess(const ProbeBudget& budget) {
  if (!budget.are_forks_to_blame()) {
    return session_.note_once(
        "Probes would have cost over 5% at times, so those stretches were sampled. To time everything, use "
        "--detail phases.");
  }
  session_.note_once(
      "A process began to start children often after it had got its probes, and is sampled while it does. "
      "Its forks stay slower until it is restarted. To avoid that, use --detail sample.");
}

bool Governor::wants_probes(const Reading& reading, Instant now) {
  count_polls(reading.sampled_polls, now);
  if (is_crowded_out_) {
    // It has had no work, and so no forks either.
    if (!has_room_for_idle(session_, runtime_) || reading.is_held || polls_ > 0) return false;
    is_crowded_out_ = false;
    open_budget();
    return true;
  }
  if (!budget_) {
    open_budget().hold_back(now);
    return false;
  }
  if (!reading.is_probed) {
    return budget_->can_afford(now, reading.sampled_polls) && !reading.is_held && may_keep_probes(now) &&
           session_.probed_processes < most_probed;
  }
  if (budget_->is_exceeded(now)) {
    note_excess(*budget_);
    return false;
  }
  if (may_keep_probes(now)) return true;
  is_crowded_out_ = true;
  budget_.reset();
  return false;
}

}  // namespace loopscope::probes
