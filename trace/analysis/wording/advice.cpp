#include "trace/analysis/wording/advice.hpp"

#include "trace/analysis/profile/profile_queries.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

/// Less than half, since the collector and the caller's own code take their parts too.
constexpr double main_cost = 0.4;

bool is_known_by(std::string_view frames, const Frame& frame) {
  while (!frames.empty()) {
    const std::string_view one = frames.substr(0, frames.find('|'));
    frames.remove_prefix(std::min(one.size() + 1, frames.size()));
    const std::string_view function = one.substr(0, one.find('@'));
    const std::string_view file = one.substr(std::min(function.size() + 1, one.size()));
    // A builtin has no file, which tells it from a namesake in one of the runtime's modules.
    const bool is_named = function.starts_with('=')
                              ? frame.function == function.substr(1) && frame.file.empty()
                              : frame.function.find(function) != std::string::npos;
    if (is_named && frame.file.find(file) != std::string::npos) return true;
  }
  return false;
}

const KnownCost* heaviest_cost(const Finding& finding, const Vocabulary& own) {
  if (!finding.profile) return nullptr;
  // One cost may lie within another, as parsing a certificate does within making a TLS context.
  constexpr double clear_lead = 1.25;
  const KnownCost* heaviest = nullptr;
  double to_beat = main_cost;
  for (const Vocabulary* runtime : {&own, &vocabulary_of(own.built_on)}) {
    for (const KnownCost& cost : runtime->known_costs) {
      const double share = share_within_runtime(
          *finding.profile, [&](const Frame& frame) { return is_known_by(cost.functions, frame); },
          cost.counts_callbacks);
      if (share < to_beat) continue;
      heaviest = &cost;
      to_beat = share * clear_lead;
    }
  }
  return heaviest;
}

std::string_view package_name(const Finding& finding) {
  return finding.culprit ? std::string_view(finding.culprit->package) : "";
}

std::string advice_on_synchronous_call(const Finding& finding, const Frame& call) {
  const std::string_view name = std::string_view(call.function).substr(call.function.rfind('.') + 1);
  if (!is_in_package(finding))
    return fmt::format("Replace {} with {}, which lets the loop run meanwhile.", name,
                       asynchronous_form(call));
  return fmt::format(
      "{} It uses {}. Turn to its asynchronous API or option if it has one, or call it less often.",
      time_goes_to_package(finding), name);
}

std::string what_a_caller_can_do(const Finding& finding, const Vocabulary& runtime) {
  const std::string advice =
      "Give it less to do at a time, or call it less often: do any set-up once, and reuse the result.";
  return is_in_worker(finding) ? advice
                               : fmt::format("{} Failing that, run it in {}.", advice, runtime.off_loop);
}

}  // namespace

bool is_in_worker(const Finding& finding) { return finding.thread.tid != finding.thread.pid; }

bool is_in_package(const Finding& finding) { return !package_name(finding).empty(); }

std::string time_goes_to_package(const Finding& finding) {
  const std::optional<Frame> caller = finding.culprit ? finding.culprit->caller : std::nullopt;
  return fmt::format(
      "The time goes to {}{}.", package_name(finding),
      caller && !caller->function.empty() ? fmt::format(", which {} calls", caller->function) : "");
}

std::string advice_on_runtime_cost(const Finding& finding, const Vocabulary& runtime) {
  const KnownCost* cost = heaviest_cost(finding, runtime);
  const auto& call = finding.call;
  if (call && call->share >= main_cost && !asynchronous_form(call->frame).empty() &&
      (cost == nullptr || cost->yields_to_asynchronous_form))
    return advice_on_synchronous_call(finding, call->frame);
  if (cost == nullptr) return "";
  if (!is_in_package(finding)) return fmt::format("The time goes to {}. {}", cost->name, cost->fix);
  const std::string cause = fmt::format("The time goes to {}, within {}.", cost->name, package_name(finding));
  if (cost->reach == KnownCost::Reach::process) return fmt::format("{} {}", cause, cost->fix);
  if (finding.kind == FindingKind::blocking_call)
    return cause +
           " Remove what it waits for, such as a slow reader or a lock, or turn to its asynchronous mode if "
           "it has one.";
  return fmt::format("{} {}", cause, what_a_caller_can_do(finding, runtime));
}

std::string advice_on_package(const Finding& finding, const Vocabulary& runtime) {
  if (finding.culprit && !finding.culprit->caller && finding.phase != Phase::startup) {
    return fmt::format(
        "{} It works on the loop's thread, even behind a promise or a callback. Give it less to do at "
        "once{}.",
        time_goes_to_package(finding), or_move_it(finding, runtime));
  }
  return fmt::format("{} {}", time_goes_to_package(finding), what_a_caller_can_do(finding, runtime));
}

std::string or_move_it(const Finding& finding, const Vocabulary& runtime) {
  const bool only_waits = finding.kind == FindingKind::blocking_call && !runtime.waiting_thread.empty();
  return is_in_worker(finding)
             ? ""
             : fmt::format(", or move it to {}", only_waits ? runtime.waiting_thread : runtime.off_loop);
}

std::string advice_on_chain(const Finding& finding, const Vocabulary& runtime, const std::string& own_fix) {
  const std::string cost = advice_on_runtime_cost(finding, runtime);
  if (is_in_package(finding)) return cost.empty() ? advice_on_package(finding, runtime) : cost;
  return cost.empty() ? own_fix : fmt::format("{} {}", cost, own_fix);
}

Wording word_module_loading(const Finding& finding, const Vocabulary& runtime) {
  const std::string summary = fmt::format("Loading modules {}.", held_the_loop(finding));
  if (finding.phase == Phase::startup)
    return {summary, fmt::format("Nothing is served until they are loaded. {}.", runtime.fewer_modules)};
  return {summary,
          "A module is read, compiled and run on the loop when it is first asked for. Load these at "
          "start-up, before the service takes requests."};
}

}  // namespace loopscope::trace
