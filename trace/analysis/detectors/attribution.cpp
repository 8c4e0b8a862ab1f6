#include "trace/analysis/detectors/attribution.hpp"

#include <span>

#include "trace/analysis/profile/busy_profile.hpp"
#include "trace/analysis/state/context.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

bool is_top_level(const Frame& frame) { return frame.function == top_level_name; }

/// Code from eval has a top level too, but no file.
bool is_loading(const Frame& frame) {
  return loads_modules(frame) ||
         (is_top_level(frame) && frame.owner == Frame::Owner::dependency && !frame.file.empty());
}

/// `callers` begins with the innermost of the user's frames.
Work work_of_user_code(std::span<const Frame> callers, const ProcessFound& process) {
  for (const Frame& frame : callers) {
    if (runs_tests(frame.file)) return Work::test;
    if (is_loading(frame)) return Work::set_up;
  }
  if (std::ranges::any_of(callers, is_top_level)) return Work::resumed_set_up;
  return runs_tests(process.runner) ? Work::test : Work::own;
}

/// A package runs from the loop when it goes on with something that it was asked to do earlier. Under a
/// runner, the project's manifest tells whether it was the program that asked.
Work work_of_packages(const Stack& stack, const ProcessFound& process) {
  const auto is_needed = [&](const Frame& frame) {
    const std::string_view package = package_of(frame);
    return package != process.runner && std::ranges::count(process.dependencies, package) != 0;
  };
  if (std::ranges::count(stack, Frame::Owner::dependency, &Frame::owner) == 0) return Work::unknown;
  return process.runner.empty() || std::ranges::any_of(stack, is_needed) ? Work::own : Work::runner;
}

}  // namespace

Work work_of(const Stack& stack, const ProcessFound& process) {
  const auto user = std::ranges::find(stack, Frame::Owner::user, &Frame::owner);
  const bool is_in_loader = std::any_of(stack.begin(), user, is_loading);
  if (user == stack.end()) return is_in_loader ? Work::loading : work_of_packages(stack, process);
  const Work work = work_of_user_code({user, stack.end()}, process);
  if (!is_in_loader) return work;
  return work == Work::own || work == Work::test ? Work::loading_on_demand : Work::loading;
}

void Attribution::add(Work work, Duration weight) {
  if (work == Work::unknown) return;
  accumulate(times_.at(static_cast<std::size_t>(work)), weight);
  accumulate(known_, weight);
}

double Attribution::share_of(std::initializer_list<Work> kinds) const {
  Seconds sum{};
  for (const Work work : kinds) sum += times_.at(static_cast<std::size_t>(work));
  return sum / std::max(known_, Duration(1));
}

void Attribution::attribute(Finding& finding, Duration enough) const {
  const double loading = share_of({Work::loading, Work::loading_on_demand});
  const double runners = share_of({Work::runner});
  finding.own_share = std::max(1 - loading - runners, 0.0);
  if (finding.own_part(finding.length()) < enough && finding.own_share < 0.5) {
    finding.origin = loading >= runners ? Origin::module_loading : Origin::runner;
  } else if (share_of({Work::test}) * finding.length() >= enough) {
    finding.origin = Origin::test;
  }
}

bool Attribution::is_start(const Finding& stall, Maturity maturity, Duration threshold) const {
  if (maturity == Maturity::grown) return false;
  double share = share_of({Work::loading, Work::set_up});
  if (maturity == Maturity::fresh) share += share_of({Work::loading_on_demand, Work::resumed_set_up});
  return share > 0.5 && (1 - share - share_of({Work::runner})) * stall.length() < threshold;
}

}  // namespace loopscope::trace
