#include "trace/analysis/stall_verdict.hpp"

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

bool is_chain(const StallEvidence& evidence) {
  if (evidence.turnovers >= long_chain) return true;
  return evidence.turnovers >= quick_chain &&
         evidence.marked <= quick_job * static_cast<Duration::rep>(evidence.turnovers);
}

bool turns_over_throughout(const StallEvidence& evidence, Duration duration) {
  const Duration turning = evidence.marked - evidence.longest_holds(quick_job);
  return 2 * turning > std::max(evidence.marked, duration - unsampled_ends);
}

}  // namespace

FindingKind judge_stall(const StallEvidence& evidence, Duration duration) {
  if (!is_chain(evidence) || !turns_over_throughout(evidence, duration)) return FindingKind::long_callback;
  if (evidence.microtask_turnovers == 0) return FindingKind::nexttick_starvation;
  if (evidence.tick_turnovers == 0) return FindingKind::microtask_starvation;
  return 2 * evidence.in_microtask > evidence.samples ? FindingKind::microtask_starvation
                                                      : FindingKind::nexttick_starvation;
}

}  // namespace loopscope::trace
