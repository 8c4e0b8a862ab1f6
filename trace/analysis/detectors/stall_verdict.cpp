#include "trace/analysis/detectors/stall_verdict.hpp"

#include "trace/analysis/profile/profile_queries.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

/// Jobs of any length are a chain once this many have followed each other.
constexpr std::uint64_t long_chain = 8;
/// A stall that has only just become one has too few samples for that, so quick jobs need fewer.
constexpr std::uint64_t quick_chain = 3;
constexpr Duration quick_job = 30ms;
/// Sampling starts a little into a stall, and stops a little before its end.
constexpr Duration unsampled_ends = 40ms;

bool average_at_most(const Turnovers& turnovers, Duration length) {
  return turnovers.count > 0 && turnovers.observed / turnovers.count <= length;
}

/// Whether jobs follow each other through most of the stall, less the share of it that is their aftermath.
bool is_chain(const Turnovers& turnovers, Duration duration, double aftermath = 0) {
  const bool are_enough = turnovers.count >= long_chain ||
                          (turnovers.count >= quick_chain && average_at_most(turnovers, quick_job));
  const Duration turning = turnovers.observed - turnovers.longest_holds(quick_job);
  return are_enough &&
         2 * turning > (1 - aftermath) * std::max(turnovers.observed, duration - unsampled_ends);
}

std::optional<FindingKind> judge_turnovers(const StallEvidence& evidence, Duration duration,
                                           Duration threshold) {
  // Each callback of a flood may run ticks and promises of its own, so callbacks are judged first.
  if (is_chain(evidence.callbacks, duration)) {
    return average_at_most(evidence.callbacks, std::max(threshold / 2, quick_job))
               ? FindingKind::callback_flood
               : FindingKind::long_callback;
  }
  // Going through the promises that a chain has rejected can take a runtime longer than the chain did.
  const double aftermath = evidence.share_in_rejections();
  if (!is_chain(evidence.queued_jobs, duration, aftermath)) return std::nullopt;
  if (evidence.microtask_turnovers == 0) return FindingKind::nexttick_starvation;
  if (evidence.tick_turnovers == 0) return FindingKind::microtask_starvation;
  return 2.0 * static_cast<double>(evidence.in_microtask) >
                 (1 - aftermath) * static_cast<double>(evidence.samples)
             ? FindingKind::microtask_starvation
             : FindingKind::nexttick_starvation;
}

/// Whether the queue holds a burst that was queued at once, and will end when that has run.
bool is_burst(FindingKind starvation, const StallEvidence& evidence, const Profile& profile) {
  if (starvation == FindingKind::microtask_starvation)
    return evidence.microtask_queue.is_draining(evidence.microtask_turnovers);
  if (starvation != FindingKind::nexttick_starvation) return false;
  // Each of the runtime's own ticks may queue a next one, for the few steps that a socket or a stream takes.
  return evidence.tick_queue.is_draining(evidence.tick_turnovers) ||
         (evidence.tick_queue.is_deep() && share_in_runtimes_jobs(profile, runs_ticks) > 0.5);
}

FindingKind judge_by_time(const Finding& stall, const StallEvidence& evidence, Duration threshold) {
  const TimeSplit time = stall.time.value_or(TimeSplit{});
  if (is_kept_from_gil(time, threshold)) return FindingKind::gil_contention;
  if (is_mostly_asleep(stall.time, stall.duration)) return FindingKind::blocking_call;
  const Duration gc = time.gc.value_or(0ns);
  const bool has_gc_used_quota =
      !evidence.quota.empty() && 4 * gc > 3 * (stall.duration - time.waiting_for_cpu);
  const bool is_starved = 2 * time.waiting_for_cpu > stall.duration && !has_gc_used_quota;
  const bool is_otherwise_short = !stall.held_before && stall.duration - time.waiting_for_cpu < threshold;
  if (is_starved && is_otherwise_short) return FindingKind::cpu_starved;
  // A queue that keeps refilling holds the loop however much CPU it gets, and whatever garbage it makes.
  if (const auto kind = judge_turnovers(evidence, stall.duration, threshold)) return *kind;
  if (is_starved && (!evidence.quota.empty() || 3 * time.waiting_for_cpu > 2 * stall.duration))
    return FindingKind::cpu_starved;
  return 2 * gc > stall.duration - time.waiting_for_cpu ? FindingKind::gc_pause : FindingKind::long_callback;
}

}  // namespace

bool is_mostly_asleep(const std::optional<TimeSplit>& time, Duration length) {
  return time && 2 * time->asleep > length - time->waiting_for_gil.value_or(0ns);
}

bool is_kept_from_gil(const std::optional<TimeSplit>& time, Duration threshold) {
  if (!time || !time->waiting_for_gil) return false;
  // A callback that is too long by itself gets half of the GIL's time beside one busy thread.
  const Duration own = time->on_cpu + time->asleep;
  return *time->waiting_for_gil > std::max(own < threshold ? own : 2 * own, time->waiting_for_cpu);
}

FindingKind judge_stall(const Finding& stall, const StallEvidence& evidence, const StackEvidence& stacks,
                        Duration threshold) {
  // A loop may have been stalled in its own right, as when a debugger is attached to see why.
  if (!stall.paused_by.empty()) {
    const Duration on_cpu = stall.time.value_or(TimeSplit{}).on_cpu;
    if (on_cpu < threshold) return FindingKind::cpu_starved;
    return judge_turnovers(evidence, on_cpu, threshold).value_or(FindingKind::long_callback);
  }
  const FindingKind kind = judge_by_time(stall, evidence, threshold);
  if (kind == FindingKind::gil_contention) return kind;
  // A loader goes through chains of jobs of its own, which starve nothing for good.
  if (stall.origin == Origin::module_loading) return is_many_jobs(kind) ? FindingKind::long_callback : kind;
  // The greater part of the time is then not the part that is judged.
  if (stall.origin != Origin::runner && stall.own_share < 0.5 && kind != FindingKind::cpu_starved)
    return stacks.is_own_part_asleep() ? FindingKind::blocking_call : FindingKind::long_callback;
  return is_burst(kind, evidence, stacks.profile()) ? FindingKind::callback_flood : kind;
}

}  // namespace loopscope::trace
