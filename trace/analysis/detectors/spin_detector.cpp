#include "trace/analysis/detectors/spin_detector.hpp"

#include "trace/analysis/wording/wording.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_spin = 1s;
/// LoopAwake comes every 100 ms or so, and one may be missing when the thread has lost its CPU.
constexpr Duration max_silence = 350ms;
/// More than this is work done in slices, which is what a loop is for.
constexpr Duration max_cpu_per_poll = 100us;

bool does_nothing(const LoopAwake& awake) {
  if (awake.polls == 0 || bounded(awake.cpu_time) / awake.polls > max_cpu_per_poll) return false;
  const bool few_ready = awake.cause_is_ready || awake.ready.value_or(0) <= awake.polls / 10;
  return few_ready && awake.io_bytes.value_or(0) < awake.polls;
}

}  // namespace

void SpinDetector::add(Time now, const LoopAwake& awake) {
  const Time from = now - std::min(bounded(awake.span), now);
  advance(from);
  // One span with work in it does not end a spin, but neither does it prolong one.
  if (!does_nothing(awake)) return;
  Spin& spin = spin_ ? *spin_ : spin_.emplace(Spin{.start = from});
  spin.end = now;
  accumulate(spin.cpu_time, awake.cpu_time);
  spin.evidence.polls += awake.polls;
  if (!awake.cause.empty()) spin.evidence.cause = awake.cause;
  if (spin.id == 0 && spin.end - spin.start >= shortest_spin)
    spin.id = context_.findings.begin(describe(spin, true));
}

void SpinDetector::add(Time now, const StackSample& sample) {
  if (spin_) spin_->stacks.add(now, sample);
}

void SpinDetector::advance(Time now) {
  if (spin_ && now - spin_->end > max_silence) close(false);
}

void SpinDetector::cut_off(Time now) {
  advance(now);
  close(true);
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
                  .spin = spin.evidence};
  spin.stacks.blame(finding);
  word_spin(finding, spin.evidence, spin.cpu_time, context_.runtime);
  return finding;
}

}  // namespace loopscope::trace
