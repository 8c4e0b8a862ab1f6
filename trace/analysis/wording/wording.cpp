#include "trace/analysis/wording/wording.hpp"

#include "trace/analysis/faults.hpp"
#include "trace/analysis/wording/advice.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

/// Such as "execSync (node:child_process)".
std::string call_name(const Frame& call) {
  if (call.native) return builtin_name(call);
  if (!call.file.empty()) return fmt::format("{} ({})", call.function, call.file);
  return call.function.starts_with('(') ? call.function.substr(1, call.function.size() - 2)
                                        : "the built-in " + call.function;
}

/// What holds for any kind of finding, to follow its own summary.
std::string remarks_on(const Finding& finding) {
  constexpr double worth_saying = 0.2;
  std::string text;
  if (finding.call && finding.kind != FindingKind::gc_pause && finding.kind != FindingKind::cpu_starved)
    text += fmt::format(" {} of the time was in {}.", share_text(finding.call->share),
                        call_name(finding.call->frame));
  if (finding.origin == Origin::runner) {
    text += fmt::format(" It is the work of {}, which runs the program.", finding.runner);
  } else if (finding.origin != Origin::module_loading && finding.own_share < 1 - worth_saying) {
    text += fmt::format(" About {} of it is held against the program, and the rest was loading modules{}.",
                        duration_text(finding.own_part(finding.length())),
                        finding.runner.empty() ? "" : " or " + finding.runner + "'s work");
  }
  if (!finding.death.empty()) text += fmt::format(" Then the process {}.", fate_of_process(finding.death));
  return text;
}

}  // namespace

void put_in_words(Finding& finding, const Context& context, const StallEvidence& evidence) {
#define KIND(name, ...) &word_##name,
  constexpr std::array by_kind{LOOPSCOPE_FINDING_KINDS(KIND)};
#undef KIND
  const Vocabulary& vocabulary = vocabulary_of(context.process.runtime);
  Wording words = is_loading_modules(finding)
                      ? word_module_loading(finding, vocabulary)
                      : by_kind.at(static_cast<std::size_t>(finding.kind))(finding, evidence, vocabulary);
  finding.runtime = context.process.runtime;
  if (const auto name = context.thread_names.find(finding.thread.tid); name != context.thread_names.end())
    finding.thread_name = name->second;
  if (context.unix_time > Duration::zero()) finding.unix_start = context.unix_time + finding.start;
  finding.summary = words.summary + remarks_on(finding);
  finding.advice = std::move(words.advice);
}

}  // namespace loopscope::trace
