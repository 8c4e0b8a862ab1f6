#include "trace/analysis/detectors/spin_detector.hpp"

#include "trace/analysis/wording/advice.hpp"
#include "trace/analysis/wording/phrases.hpp"
#include "trace/spin_rule.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_spin = 1s;
/// LoopAwake comes every 100 ms or so, and one may be missing when the thread has lost its CPU.
constexpr Duration max_silence = 350ms;

bool does_nothing(const LoopAwake& awake) {
  if (awake.polls == 0 || bounded(awake.cpu_time) / awake.polls > max_cpu_per_poll) return false;
  const bool few_ready = awake.cause_is_ready || awake.ready.value_or(0) <= awake.polls / 10;
  return few_ready && does_little_io(awake);
}

std::string spin_advice(const Finding& finding, const SpinEvidence& spin, const Vocabulary& runtime) {
  if (is_in_package(finding))
    return time_goes_to_package(finding) +
           " It asks again and again. Look for an option that sets an interval, or for what it waits on.";
  if (spin.cause.ends_with("always ready"))
    return "Read from the descriptor or close it, or stop watching it for an event that you do not handle.";
  return fmt::format("{} in place of asking again and again. If you must poll, use {}.", runtime.await_event,
                     runtime.polling_timer);
}

}  // namespace

void SpinDetector::add(Time now, const LoopAwake& awake) {
  const Time from = now - std::min(bounded(awake.span), now);
  advance(from);
  // One span with work in it does not end a spin, but neither does it prolong one.
  if (!does_nothing(awake)) return;
  Spin& spin = spin_ ? *spin_ : spin_.emplace(Spin{.start = from});
  spin.end = now;
  accumulate(spin.evidence.cpu_time, awake.cpu_time);
  spin.evidence.polls += awake.polls;
  if (!awake.cause.empty()) spin.evidence.cause = awake.cause;
  if (spin.id == 0 && spin.end - spin.start >= shortest_spin)
    spin.id = context_.findings.begin(describe(spin, true));
}

void SpinDetector::add(Time now, const StackSample& sample) {
  if (spin_) spin_->stacks.add(now, sample, context_.process);
}

void SpinDetector::advance(Time now) {
  if (spin_ && now - spin_->end > max_silence) close(false);
}

void SpinDetector::cut_off(Time now, const Ending& ending) {
  advance(now);
  close(!ending.has_finished);
}

void SpinDetector::close(bool ongoing) {
  if (spin_ && spin_->id != 0) context_.findings.end(describe(*spin_, ongoing));
  spin_.reset();
}

std::optional<Finding> SpinDetector::unfinished(Time now) const {
  if (!spin_ || spin_->id == 0) return std::nullopt;
  return describe(*spin_, now - spin_->end <= max_silence);
}

Finding SpinDetector::describe(const Spin& spin, bool ongoing) const {
  Finding finding{.id = spin.id,
                  .kind = FindingKind::busy_spin,
                  .thread = thread_,
                  .start = spin.start,
                  .duration = spin.end - spin.start,
                  .ongoing = ongoing,
                  .estimated = true,
                  .spin = spin.evidence,
                  .runner = context_.process.runner};
  if (context_.is_first_look(spin.start)) finding.held_before = 0ns;
  spin.stacks.attribution().attribute(finding, shortest_spin);
  spin.stacks.blame(finding);
  put_in_words(finding, context_);
  return finding;
}

Wording word_busy_spin(const Finding& finding, const StallEvidence& /*evidence*/, const Vocabulary& runtime) {
  const SpinEvidence spin = finding.spin.value_or(SpinEvidence{});
  const double cpu_share = Seconds(spin.cpu_time) / std::max(finding.duration, 1ns);
  return {fmt::format(
              "The loop polled at least {} in {} with next to no I/O, never slept, and used {} of a CPU{}.",
              counted(spin.polls, "time"), length_text(finding), share_text(std::min(cpu_share, 1.0)),
              spin.cause.empty() ? "" : "; it is kept awake by " + spin.cause),
          spin_advice(finding, spin, runtime)};
}

}  // namespace loopscope::trace
