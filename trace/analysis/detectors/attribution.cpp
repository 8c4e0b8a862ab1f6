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
  const auto outermost = std::find_if(stack.rbegin(), stack.rend(), [](const Frame& frame) {
    return frame.owner == Frame::Owner::dependency;
  });
  if (outermost == stack.rend()) return Work::unknown;
  const bool is_needed =
      std::ranges::binary_search(process.dependencies, package_of(*outermost), std::less{});
  return process.runner.empty() || is_needed ? Work::own : Work::runner;
}

}  // namespace

Work work_of(const Stack& stack, const ProcessFound& process) {
  const auto user = std::ranges::find(stack, Frame::Owner::user, &Frame::owner);
  const auto loader = std::find_if(stack.begin(), user, is_loading);
  const bool is_in_loader = loader != user;
  if (user == stack.end()) {
    if (!is_in_loader) return work_of_packages(stack, process);
    // A command such as a compiler does all its work from its own top level.
    const bool is_command =
        is_top_level(*loader) && !process.runner.empty() && package_of(*loader) == process.runner;
    return is_command ? Work::runner : Work::loading;
  }
  const Work work = work_of_user_code({user, stack.end()}, process);
  if (!is_in_loader) return work;
  return work == Work::own || work == Work::test ? Work::loading_on_demand : Work::loading;
}

void Attribution::add(Work work, Duration weight) {
  accumulate(total_, weight);
  if (work == Work::unknown) return;
  accumulate(times_.at(static_cast<std::size_t>(work)), weight);
  accumulate(known_, weight);
}

double Attribution::share_of(std::initializer_list<Work> kinds) const {
  Seconds sum{};
  for (const Work work : kinds) sum += times_.at(static_cast<std::size_t>(work));
  return sum / std::max({known_, total_ / 4, Duration(1)});
}

void Attribution::attribute(Finding& finding, Duration enough) const {
  const double loading = share_of({Work::loading, Work::loading_on_demand});
  const double runners = share_of({Work::runner});
  finding.runner_share = runners;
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
