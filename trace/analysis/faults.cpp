#include "trace/analysis/faults.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {
namespace {

struct Identity {
  bool is_slow_start = false;
  FindingKind kind{};
  Frame function;
  Frame caller;
  std::optional<Phase> phase;  ///< only where there is no culprit to go by
  friend auto operator<=>(const Identity&, const Identity&) = default;
};

Identity identity_of(const Finding& finding) {
  Identity identity{is_slow_start(finding), finding.kind};
  if (!traits_of(finding.kind).known_by_culprit) return identity;
  if (!finding.culprit) {
    identity.phase = finding.phase;
    return identity;
  }
  identity.function = function_of(finding.culprit->frame);
  if (finding.culprit->caller) identity.caller = function_of(*finding.culprit->caller);
  return identity;
}

}  // namespace

bool is_slow_start(const Finding& finding) {
  // A runtime may load the program through chains of jobs of its own.
  const bool is_runtimes_own = !finding.culprit && !finding.runtime_stack.empty();
  return is_stall(finding.kind) && finding.phase == Phase::startup && !finding.ongoing &&
         (!is_many_jobs(finding.kind) || is_runtimes_own);
}

std::vector<Fault> faults_in(const std::vector<Finding>& findings) {
  std::map<Identity, std::size_t> places;
  std::vector<Fault> faults;
  for (const Finding& finding : findings) {
    const auto [place, is_new] = places.try_emplace(identity_of(finding), faults.size());
    Fault& fault = is_new ? faults.emplace_back(Fault{&finding}) : faults[place->second];
    ++fault.count;
    accumulate(fault.total, finding.duration + finding.held_before.value_or(Duration::zero()));
    if (std::tie(finding.ongoing, finding.duration) > std::tie(fault.worst->ongoing, fault.worst->duration))
      fault.worst = &finding;
  }
  std::ranges::stable_sort(faults, std::greater{}, [](const Fault& fault) {
    return std::tuple(!is_slow_start(*fault.worst), fault.worst->ongoing, fault.total);
  });
  return faults;
}

}  // namespace loopscope::trace
