#include "trace/analysis/gate.hpp"

#include "trace/analysis/detectors/finding_log.hpp"
#include "trace/analysis/faults.hpp"

namespace loopscope::trace {

std::vector<LoopBreach> loops_over(const Limits& limits, const Report& report) {
  std::vector<LoopBreach> breaches;
  for (const LoopReport& loop : report.loops) {
    // A loop that runs one callback and ends is busy throughout, so a shorter life counts as a second.
    const double busy = std::chrono::duration<double>(loop.running() - loop.waiting) /
                        std::max<Duration>(loop.running(), std::chrono::seconds(1));
    LoopBreach breach{&loop};
    if (limits.max_busy && busy > *limits.max_busy) breach.busy = busy;
    if (limits.max_delay && loop.delay_p99 > limits.max_delay) breach.delay = loop.delay_p99;
    if (breach.busy || breach.delay) breaches.push_back(breach);
  }
  return breaches;
}

Gate::Gate(Limits limits)
    : limits_(std::move(limits)),
      analysis_([this](Analysis::Moment moment, const Finding& finding) { keep(moment, finding); }) {}

void Gate::on_event(const Event& event) {
  const auto* began = std::get_if<RecordingBegan>(&event.payload);
  if (began == nullptr) return analysis_.on_event(event);
  // A limit may be stricter than the threshold that the recording was made with.
  RecordingBegan stricter = *began;
  stall_threshold_ = began->stall_threshold;
  stricter.stall_threshold = std::min({stall_threshold_, limits_.max_stall.value_or(stall_threshold_),
                                       limits_.max_pool_wait.value_or(stall_threshold_)});
  analysis_.on_event({event.time, event.thread, stricter});
}

/// A batch job or a test suite saturates its loop on purpose. The limits on stalls still hold within it.
bool Gate::overload_breaks_limit(const LoadEvidence& load) const {
  const auto is_asked_for = [&](const auto& longest) {
    return limits_.kinds.contains(longest.first) && longest.second >= stall_threshold_;
  };
  return limits_.kinds.contains(FindingKind::loop_saturation) ||
         std::ranges::any_of(load.longest_by_kind, is_asked_for) ||
         (limits_.max_stall && load.longest_stall_with_cpu >= *limits_.max_stall);
}

bool Gate::breaks_limit(const Finding& finding) const {
  if (finding.load) return overload_breaks_limit(*finding.load);
  const Duration length = finding.pool ? finding.pool->max_wait
                                       : finding.duration + finding.held_before.value_or(Duration::zero());
  const bool is_finding =
      length >= stall_threshold_ || traits_of(finding.kind).scope == KindTraits::iterations;
  if (is_slow_start(finding))
    return limits_.slow_start && length >= limits_.max_stall.value_or(stall_threshold_);
  if (is_finding && limits_.kinds.contains(finding.kind)) return true;
  if (finding.kind == FindingKind::cpu_starved) {
    // A busy machine excuses only the time that it has taken away.
    return limits_.max_stall && finding.time &&
           finding.duration - finding.time->waiting_for_cpu >= *limits_.max_stall;
  }
  if (finding.pool && limits_.max_pool_wait) return length >= *limits_.max_pool_wait;
  if (is_stall(finding.kind) && limits_.max_stall) return length >= *limits_.max_stall;
  return is_finding && traits_of(finding.kind).fails_check && limits_.kinds.empty() && !limits_.slow_start;
}

/// The analysis keeps only its longest findings, which need not be those that break a limit.
void Gate::keep(Analysis::Moment moment, const Finding& finding) {
  if (moment != Analysis::Moment::ended || !breaks_limit(finding)) return;
  if (broken_.size() == FindingLog::capacity) {
    ++dropped_;
    return;
  }
  broken_.push_back(finding);
  broken_.back().profile.reset();
}

std::vector<Finding> Gate::excused() const {
  std::vector<Finding> findings = analysis_.report().findings;
  std::erase_if(findings, [&](const Finding& finding) {
    return breaks_limit(finding) || (traits_of(finding.kind).fails_check && !is_slow_start(finding));
  });
  return findings;
}

Report Gate::report() const {
  Report report = analysis_.report();
  report.findings = broken_;
  report.findings_dropped = dropped_;
  // Those of a stream that was cut short never end.
  for (const Finding& finding : analysis_.status().ongoing) {
    if (breaks_limit(finding)) report.findings.push_back(finding);
  }
  return report;
}

}  // namespace loopscope::trace
