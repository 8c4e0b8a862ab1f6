#include "trace/analysis/gate/gate.hpp"

#include "trace/analysis/detectors/finding_log.hpp"
#include "trace/analysis/faults.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {
namespace {

/// For a finding of the program's, the one that covers the rest of its time.
Excuse excuse_for(const Finding& finding) {
  if (is_slow_start(finding)) return Excuse::slow_start;
  return 2 * finding.runner_share > 1 - finding.own_share ? Excuse::runner : Excuse::module_loading;
}

double share_without_excuse(const Finding& finding) {
  // Whoever's work it is, nothing says that it would have ended.
  if (finding.ongoing && (finding.length() >= std::chrono::seconds(1) || finding.death == out_of_heap))
    return 1;
  return is_programs_fault(finding) ? finding.own_share : 0;
}

}  // namespace

void Limits::allow_for(const Report& baseline) {
  constexpr double busy_slack = 0.05;
  for (const LoopBreach& breach : loops_over(*this, baseline)) {
    Allowance& allowance = allowances[breach.loop->name];
    if (breach.busy) allowance.busy = std::max(allowance.busy, *breach.busy + busy_slack);
    if (breach.delay) allowance.delay = std::max(allowance.delay, *breach.delay * 3 / 2);
  }
}

std::vector<LoopBreach> loops_over(const Limits& limits, const Report& report) {
  std::vector<LoopBreach> breaches;
  for (const LoopReport& loop : report.loops) {
    // A loop that runs one callback and ends is busy throughout, so a shorter life counts as a second.
    const double busy = std::chrono::duration<double>(loop.running() - loop.waiting) /
                        std::max<Duration>(loop.running(), std::chrono::seconds(1));
    LoopBreach breach{&loop};
    const auto allowed =
        limits.allowances.contains(loop.name) ? limits.allowances.at(loop.name) : Limits::Allowance{};
    if (limits.max_busy && busy > std::max(*limits.max_busy, allowed.busy)) breach.busy = busy;
    if (limits.max_delay && loop.delay_p99 > std::max(*limits.max_delay, allowed.delay))
      breach.delay = loop.delay_p99;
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
  stricter.stall_threshold = std::min(stall_threshold_, limits_.strictest());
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

bool Gate::is_over_limit(const Finding& finding, double share) const {
  if (finding.load) return overload_breaks_limit(*finding.load);
  const auto length = share * (finding.pool ? finding.pool->max_wait : finding.length());
  const bool is_finding =
      length >= stall_threshold_ || (share > 0 && traits_of(finding.kind).scope == KindTraits::iterations);
  if (is_finding && limits_.kinds.contains(finding.kind)) return true;
  if (finding.kind == FindingKind::cpu_starved) {
    // A busy machine excuses only the time that it has taken away.
    return limits_.max_stall && finding.time && finding.paused_by.empty() &&
           share * (finding.duration - finding.time->waiting_for_cpu) >= *limits_.max_stall;
  }
  if (finding.pool && limits_.max_pool_wait) return length >= *limits_.max_pool_wait;
  if (is_stall(finding.kind) && limits_.max_stall) return length >= *limits_.max_stall;
  return is_finding && traits_of(finding.kind).fails_check && limits_.default_kinds;
}

bool Gate::breaks_limit(const Finding& finding) const {
  const double share = share_without_excuse(finding);
  if (share == 1 || !limits_.refused.contains(excuse_for(finding))) return is_over_limit(finding, share);
  return is_over_limit(finding, 1) || (share == 0 && is_stall(finding.kind) &&
                                       finding.length() >= limits_.max_stall.value_or(stall_threshold_));
}

/// The analysis keeps only its longest findings, which need not be those that break a limit.
void Gate::keep(Analysis::Moment moment, const Finding& finding) {
  if (moment != Analysis::Moment::ended) return;
  if (breaks_limit(finding)) {
    const bool is_ignored = limits_.ignored.covers(finding);
    std::vector<Finding>& list = is_ignored ? ignored_ : broken_;
    if (list.size() < FindingLog::capacity) return list.emplace_back(finding).profile.reset();
    ++(is_ignored ? ignored_dropped_ : dropped_);
    return;
  }
  const bool is_lenient_kind = !traits_of(finding.kind).fails_check && share_without_excuse(finding) > 0;
  if (!is_lenient_kind && !is_slow_start(finding) && !is_over_limit(finding, 1) &&
      traits_of(finding.kind).fails_check)
    return;
  const std::string_view reason = is_lenient_kind ? name_of(finding.kind) : name_of(excuse_for(finding));
  Excused& excused = excused_.try_emplace(reason, Excused{reason}).first->second;
  if (finding.length() >= excused.worst.length()) excused.worst = finding;
  ++excused.count;
  accumulate(excused.total, finding.length());
}

std::vector<Excused> Gate::excused() const {
  std::vector<Excused> all;
  all.reserve(excused_.size());
  for (const auto& entry : excused_) all.push_back(entry.second);
  std::ranges::stable_sort(all, std::greater{}, &Excused::total);
  return all;
}

Report Gate::report() const {
  Report report = analysis_.report();
  report.findings = broken_;
  report.findings_dropped = dropped_;
  report.ignored = ignored_;
  report.ignored_dropped = ignored_dropped_;
  // Those of a stream that was cut short never end.
  for (const Finding& finding : analysis_.status().ongoing) {
    if (breaks_limit(finding))
      (limits_.ignored.covers(finding) ? report.ignored : report.findings).push_back(finding);
  }
  return report;
}

}  // namespace loopscope::trace
