#include "trace/analysis/faults.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "trace/analysis/profile/busy_profile.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {
namespace {

bool is_worse(const Finding* one, const Finding* other) {
  return std::tuple(!one->death.empty(), is_hung(*one), one->length()) >
         std::tuple(!other->death.empty(), is_hung(*other), other->length());
}

Fault fault_of(std::vector<const Finding*> findings) {
  std::ranges::stable_sort(findings, {}, &Finding::start);
  Fault fault{*std::ranges::min_element(findings, is_worse), findings.size()};
  std::set<ThreadId> threads;
  Time covered_until{};
  for (const Finding* finding : findings) {
    threads.insert(finding->pool ? ThreadId{finding->thread.pid} : finding->thread);
    accumulate(fault.total, finding->length());
    const Time end = std::max(finding->start + finding->duration, covered_until);
    fault.covered += end - std::max(finding->start, std::exchange(covered_until, end));
    // Of stalls that come and go, the last may well be cut by the end of the recording.
    fault.goes_on = fault.goes_on || (is_stuck(*finding) && !is_stall(finding->kind));
  }
  fault.places = threads.size();
  return fault;
}

}  // namespace

FaultIdentity identity_of(const Finding& finding) {
  FaultIdentity identity{is_slow_start(finding), title_of(finding),
                         !finding.pool && finding.thread.tid != finding.thread.pid};
  if (!traits_of(finding.kind).known_by_culprit) return identity;
  identity.route = route_of(finding);
  if (!finding.culprit) {
    identity.phase = finding.phase;
    return identity;
  }
  const Culprit& culprit = *finding.culprit;
  // Which of many light functions leads is chance.
  if (culprit.common_caller) {
    identity.caller = function_of(culprit.common_caller->frame);
    return identity;
  }
  identity.function = function_of(culprit.frame);
  if (culprit.caller) identity.caller = function_of(*culprit.caller);
  // One function may make several such calls, and each has a fix of its own.
  if (finding.kind == FindingKind::blocking_call) identity.line = culprit.caller.value_or(culprit.frame).line;
  return identity;
}

bool is_slow_start(const Finding& finding) {
  // A runtime may load the program through chains of jobs of its own.
  const bool is_runtimes_own = !finding.culprit && !finding.runtime_stack.empty();
  return is_stall(finding.kind) && finding.phase == Phase::startup && !finding.ongoing &&
         finding.origin != Origin::test && finding.paused_by.empty() &&
         (!is_many_jobs(finding.kind) || is_runtimes_own);
}

bool is_programs_fault(const Finding& finding) {
  return (finding.origin == Origin::program || finding.origin == Origin::test) && !is_slow_start(finding);
}

bool is_loading_modules(const Finding& finding) {
  return finding.origin == Origin::module_loading &&
         (finding.kind == FindingKind::long_callback || finding.kind == FindingKind::blocking_call);
}

bool is_stuck(const Finding& finding) {
  constexpr std::chrono::milliseconds shortest(200);
  return finding.ongoing && finding.death.empty() && finding.length() >= shortest;
}

bool is_hung(const Finding& finding) {
  return is_stall(finding.kind) && is_stuck(finding) && finding.length() >= hung_after;
}

std::string_view title_of(const Finding& finding) {
  if (!finding.paused_by.empty()) return "pause from outside";
  return is_loading_modules(finding) ? "module loading" : title_of(finding.kind);
}

std::optional<Request> route_of(const Finding& finding) {
  if (!finding.request || finding.request->route.empty()) return std::nullopt;
  return endpoint_of(*finding.request);
}

std::string fate_of_process(std::string_view death) {
  return death == out_of_heap ? "ran out of heap" : "was killed by " + std::string(death);
}

std::string death_note(std::int32_t pid, std::string_view death) {
  return "Process " + std::to_string(pid) + ' ' + fate_of_process(death) + '.';
}

std::string identity_between_builds(const Frame& function) {
  return function.function + '\0' + function.file.substr(function.file.rfind('/') + 1) + '\0' +
         std::string(package_of(function));
}

std::vector<Fault> faults_in(const std::vector<Finding>& findings) {
  std::map<FaultIdentity, std::size_t> places;
  std::vector<std::vector<const Finding*>> groups;
  for (const Finding& finding : findings) {
    const auto [place, is_new] = places.try_emplace(identity_of(finding), groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(&finding);
  }
  std::vector<Fault> faults(groups.size());
  std::ranges::transform(groups, faults.begin(), fault_of);
  std::ranges::stable_sort(faults, std::greater{}, [](const Fault& fault) {
    return std::tuple(!is_slow_start(*fault.worst), fault.is_ongoing() || !fault.worst->death.empty(),
                      fault.total);
  });
  return faults;
}

}  // namespace loopscope::trace
