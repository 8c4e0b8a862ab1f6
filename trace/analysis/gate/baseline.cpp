#include "trace/analysis/gate/baseline.hpp"

#include <utility>

#include "trace/analysis/faults.hpp"
#include "trace/analysis/profile/busy_profile.hpp"
#include "trace/analysis/state/context.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

/// Two runs of the same code differ by this much on a shared machine.
constexpr double length_margin = 1.5;
constexpr Duration length_slack = 20ms;
constexpr double count_margin = 2;

/// What a limit is held against.
Duration size_of(const Finding& finding) {
  if (finding.pool) return finding.pool->max_wait;
  if (finding.load) return finding.load->longest_stall_with_cpu;
  return is_programs_fault(finding) ? finding.own_part(finding.length()) : finding.length();
}

/// A fault is known by the user's function, since chance decides between a long callback and a blocking call
/// that are close, and between the functions of a package. The second is the line on which that function
/// begins.
std::pair<std::string, std::uint32_t> fault_of(const Finding& finding) {
  std::string kind(
      is_stall(finding.kind) && traits_of(finding.kind).known_by_culprit ? "stall" : name_of(finding.kind));
  if (!is_programs_fault(finding)) kind += " with an excuse";
  if (finding.pool)
    return {kind + (finding.pool->running.empty() ? "" : finding.pool->running.front().kind), 0};
  // Async frames are left out, since a baseline from an earlier release has none.
  if (!finding.culprit || finding.culprit->frame.async || !traits_of(finding.kind).known_by_culprit)
    return {kind, 0};
  const Culprit& culprit = *finding.culprit;
  if (!culprit.common_caller && culprit.caller && culprit.caller->async)
    return {kind.append(package_of(culprit.frame)), 0};
  const Frame& function = culprit.common_caller ? culprit.common_caller->frame
                          : culprit.caller      ? *culprit.caller
                                                : culprit.frame;
  if (function.owner != Frame::Owner::user) return {kind + culprit.package, 0};
  return {kind + identity_between_builds(function), function.start_line};
}

}  // namespace

Baseline::Baseline(Duration shortest)
    : shortest_(shortest),
      analysis_([this](auto moment, const Finding& finding) { keep(moment, finding, &Extent::count); }),
      stricter_(
          [this](auto moment, const Finding& finding) { keep(moment, finding, &Extent::stricter_count); }) {}

void Baseline::on_event(const Event& event) {
  const auto* began = std::get_if<RecordingBegan>(&event.payload);
  if (began == nullptr) {
    analysis_.on_event(event);
    return stricter_.on_event(event);
  }
  RecordingBegan changed = *began;
  changed.stall_threshold = std::min(began->stall_threshold, shortest_);
  analysis_.on_event({event.time, event.thread, changed});
  changed.stall_threshold = std::chrono::duration_cast<Duration>(changed.stall_threshold / length_margin);
  stricter_.on_event({event.time, event.thread, changed});
}

void Baseline::keep(Analysis::Moment moment, const Finding& finding, std::uint64_t Extent::*count) {
  if (moment != Analysis::Moment::ended) return;
  const auto [name, line] = fault_of(finding);
  Extent& extent = faults_[name][line];
  ++(extent.*count);
  extent.longest = std::max(extent.longest, size_of(finding));
}

std::vector<bool> Baseline::judge(const std::vector<Finding*>& findings, const Extent& before,
                                  double times_as_long) {
  const std::uint64_t count = std::max(before.count, before.stricter_count);
  const bool is_more_often =
      static_cast<double>(findings.size()) > count_margin * times_as_long * static_cast<double>(count) + 1;
  std::vector<bool> known;
  for (Finding* finding : findings) {
    const bool is_longer = size_of(*finding) > length_margin * before.longest + length_slack;
    known.push_back(!is_longer && !is_more_often);
    if (!known.back())
      finding->summary +=
          fmt::format(" The baseline had it {}, for up to {}.", count == 1 ? "once" : counted(count, "time"),
                      duration_text(before.longest));
  }
  return known;
}

std::vector<Finding> Baseline::take_known(Report& later) const {
  // Only a much longer run, as of a longer load test, may have a fault more often.
  const double times_as_long =
      std::max(Seconds(later.duration) / std::max<Duration>(report().duration, 10s), 1.0);
  std::vector<Finding> findings = std::exchange(later.findings, {});
  std::map<std::string, Namesakes<std::vector<Finding*>>> faults;
  for (Finding& finding : findings) {
    const auto [name, line] = fault_of(finding);
    faults[name][line].push_back(&finding);
  }
  std::vector<Finding> known;
  for (const auto& [name, namesakes] : faults) {
    Namesakes<Extent> before = faults_.contains(name) ? faults_.at(name) : Namesakes<Extent>{};
    for (const auto& entry : namesakes) {
      // An edit moves a function. So one with no match on its line takes the first that is left without one.
      auto match = before.find(entry.first);
      if (match == before.end())
        match = std::ranges::find_if(
            before, [&, &now = namesakes](const auto& old) { return !now.contains(old.first); });
      std::vector<bool> is_known(entry.second.size());
      if (match != before.end())
        is_known = judge(entry.second, before.extract(match).mapped(), times_as_long);
      for (std::size_t index = 0; index < is_known.size(); ++index)
        (is_known[index] ? known : later.findings).push_back(std::move(*entry.second[index]));
    }
  }
  return known;
}

}  // namespace loopscope::trace
