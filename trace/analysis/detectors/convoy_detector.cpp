#include "trace/analysis/detectors/convoy_detector.hpp"

#include "trace/analysis/wording/advice.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_convoy = 1s;
/// Of the wall time. On one CPU, a thread that computes takes about 40%, and on more, nearly all.
constexpr double least_gil_share = 0.25;
/// A convoy outlasts this long without a wait, and is said to be going on for a fifth of it.
constexpr Duration longest_lull = 500ms;

}  // namespace

Seconds ConvoyDetector::Convoy::shortfall(Time now) const {
  return least_gil_share * Seconds(now - end) - Seconds(waited - waited_by_end);
}

void ConvoyDetector::add(Time now, const StackSample& sample) {
  // Threads that only do I/O make the loop wait too, but mostly while the GIL changes hands.
  if (sample.activity != Activity::gil_wait || !sample.gil_holder) return;
  const Duration weight = std::min(bounded(sample.weight), now);
  Convoy& convoy = convoy_ ? *convoy_ : convoy_.emplace(Convoy{.start = now - weight, .end = now - weight});
  convoy.stacks.add(now, sample, context_.process);
  accumulate(convoy.waited, weight);
  if (convoy.shortfall(now) > 0s) return;
  convoy.end = now;
  convoy.waited_by_end = convoy.waited;
  if (convoy.id == 0 && convoy.end - convoy.start >= shortest_convoy)
    convoy.id = context_.findings.begin(describe(convoy, true));
}

void ConvoyDetector::advance(Time now, bool is_stalled) {
  if (!convoy_) return;
  if ((is_stalled && convoy_->id == 0) || convoy_->waited < least_gil_share * (now - convoy_->start) ||
      convoy_->shortfall(now) > least_gil_share * longest_lull)
    close(false);
}

void ConvoyDetector::cut_off(Time now, const Ending& ending) {
  close(!ending.has_finished && unfinished(now).value_or(Finding{}).ongoing);
}

void ConvoyDetector::close(bool ongoing) {
  if (convoy_ && convoy_->id != 0) context_.findings.end(describe(*convoy_, ongoing));
  convoy_.reset();
}

std::optional<Finding> ConvoyDetector::unfinished(Time now) const {
  if (!convoy_ || convoy_->id == 0) return std::nullopt;
  return describe(*convoy_, convoy_->shortfall(now) < least_gil_share * longest_lull / 5);
}

Finding ConvoyDetector::describe(const Convoy& convoy, bool ongoing) const {
  Finding finding{.id = convoy.id,
                  .kind = FindingKind::gil_convoy,
                  .thread = thread_,
                  .start = convoy.start,
                  .duration = convoy.end - convoy.start,
                  .ongoing = ongoing,
                  .estimated = true,
                  .runner = context_.process.runner};
  finding.gil.emplace().waited = std::min(convoy.waited_by_end, finding.duration);
  convoy.stacks.blame(finding);
  put_in_words(finding, context_);
  return finding;
}

Wording word_gil_convoy(const Finding& finding, const StallEvidence& /*evidence*/,
                        const Vocabulary& /*runtime*/) {
  const GilEvidence gil = finding.gil.value_or(GilEvidence{});
  return {fmt::format("The loop kept polling, but spent about {} of {} waiting for the GIL, which {} had.",
                      share_text(Seconds(gil.waited) / std::max(finding.duration, 1ns)),
                      duration_text(finding.duration), gil_holder_text(gil.holder)),
          std::string(advice_on_gil)};
}

}  // namespace loopscope::trace
