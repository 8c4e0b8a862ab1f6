#include "trace/analysis/detectors/stall_detector.hpp"

#include <utility>

#include "trace/analysis/detectors/stall_verdict.hpp"
#include "trace/analysis/wording/wording.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

/// Samples come every 10 ms or so. Further apart than this, they say nothing of the time between them.
constexpr Duration max_sample_gap = 50ms;
/// The most that a span with a poll in it adds to a stall, so that a late sample cannot make one.
constexpr Duration max_edge = 10ms;
/// A loop that is found stuck is sampled for this many samples, or this long, before it gets a verdict.
constexpr std::uint64_t samples_for_verdict = 6;
constexpr Duration max_wait_for_samples = 500ms;

}  // namespace

void StallDetector::Stretch::extend(Time until) {
  if (until <= known_until) return;
  if (phase) phase_time[index_of(*phase)] += until - known_until;
  known_until = until;
}

const StallDetector::Samples& StallDetector::Stretch::samples() const {
  static const Samples none;
  return sampled ? *sampled : none;
}

StallDetector::Samples& StallDetector::Stretch::samples_to_add_to() {
  if (!sampled) sampled = std::make_shared<Samples>();
  return *sampled;
}

bool StallDetector::Stretch::reaches(Time time) const {
  if (basis == Basis::timed || (basis == Basis::sampled && id != 0)) return true;
  return time - known_until <= max_sample_gap;
}

StallDetector::Stage StallDetector::stage_of(std::optional<Phase> phase) {
  if (phase == Phase::startup) return Stage::startup;
  return phase == Phase::outside ? Stage::outside : Stage::running;
}

void StallDetector::found(Time now, const LoopFound& loop) {
  const bool first = !std::exchange(found_before_, true);
  if (first) found_at_ = now;
  if (first && loop.age) age_when_found_ = bounded(*loop.age);
  const Duration held = bounded(loop.held_for);
  const bool waiting = loop.phase == Phase::poll_wait;
  const Basis basis = context_.sampled() ? Basis::sampled : Basis::timed;

  if (stretch_ && stretch_->basis != Basis::guessed && stretch_->reaches(now - held) && !waiting &&
      (!loop.phase || stage_of(loop.phase) == stretch_->stage)) {
    stretch_->extend(now);
    stretch_->basis = basis;
    if (loop.phase) stretch_->phase = loop.phase;
    return;
  }
  if (stretch_) {
    stretch_->estimated = true;
    close(stretch_->known_until);
  }
  if (waiting) return;

  const bool known_busy = held > 0ns || (loop.phase && basis == Basis::timed);
  Stretch& stretch = open(first ? now : now - held, loop.phase, known_busy ? basis : Basis::guessed);
  stretch.extend(now);
  if (first) stretch.held_before = held;
  if (stretch.start < now) stretch.estimated = true;
}

void StallDetector::enter(Time now, Phase phase) {
  if (stretch_) {
    if (stretch_->basis == Basis::guessed || !stretch_->reaches(now)) {
      close(stretch_->known_until);
    } else if (phase == Phase::poll || phase == Phase::poll_wait || stage_of(phase) != stretch_->stage) {
      close(now);
    } else {
      stretch_->extend(now);
      stretch_->phase = phase;
      stretch_->basis = Basis::timed;
      return;
    }
  } else {
    waited_ += now - std::max(last_end_, found_at_);
  }
  last_end_ = now;
  if (phase != Phase::poll_wait) open(now, phase, Basis::timed);
}

void StallDetector::add(Time now, const LoopSampled& sample) {
  const Duration span = std::min(bounded(sample.span), now);
  const Duration edge = std::min(span / 2, max_edge);
  const Time from = now - span;
  const bool waiting = sample.phase == Phase::poll_wait;
  const bool polled = sample.polled || waiting;
  accumulate(waited_, sample.waiting);
  if (stretch_ && stretch_->basis == Basis::timed) stop_timing(from);
  if (stretch_ && !stretch_->reaches(from)) close(stretch_->known_until);

  if (polled || (stretch_ && sample.phase && stage_of(sample.phase) != stretch_->stage)) {
    if (stretch_) close(std::max(stretch_->known_until, from + edge));
    open(now - edge, waiting ? std::nullopt : sample.phase, Basis::guessed);
    return;
  }
  Stretch& stretch = stretch_ ? *stretch_ : open(from, sample.phase, Basis::sampled);
  stretch.basis = Basis::sampled;
  if (sample.phase) stretch.phase = sample.phase;
  stretch.extend(now);
}

void StallDetector::add(Time now, const StallSample& sample) {
  if (!stretch_) return;
  Stretch& stretch = *stretch_;
  if (stretch.basis == Basis::doubted && !stretch.reaches(now)) return close(stretch.known_until);
  if (stretch.basis == Basis::guessed) stretch.basis = Basis::sampled;
  StallEvidence& evidence = stretch.samples_to_add_to().evidence;
  stretch.covered += std::min(now - std::max(evidence.last_sample, stretch.start), max_sample_gap);
  evidence.add(now, sample);
  stretch.extend(now);
}

void StallDetector::add(Time now, const StackSample& sample) {
  // A spin's stacks come too, and those are not worth adding up for a stretch that is over at once.
  if (!stretch_ || !stretch_->sampled) return;
  stretch_->sampled->evidence.add(now, sample);
  stretch_->sampled->stacks.add(now, sample, context_.process);
}

void StallDetector::add(const Throttled& throttled) {
  if (stretch_ && stretch_->sampled) stretch_->sampled->evidence.quota = throttled.quota;
}

void StallDetector::advance(Time now) {
  if (!stretch_ || now < stretch_->next_review) return;
  Stretch& stretch = *stretch_;
  const Time end = stretch.end(now);
  if (!is_stall(stretch, end)) return;
  if (stretch.id == 0 && overload_.expects_floods() && is_flood(stretch, end)) return;
  if (stretch.held_before > 0ns && stretch.samples().evidence.samples < samples_for_verdict &&
      end - stretch.start < max_wait_for_samples) {
    return;
  }
  stretch.extend(end);
  const Finding finding = describe(stretch, end, true);
  if (stretch.id == 0) {
    stretch.id = context_.findings.begin(finding);
  } else if (finding.kind != stretch.announced_kind || (finding.culprit && !stretch.announced_culprit)) {
    context_.findings.revise(finding);
  }
  stretch.announced_kind = finding.kind;
  stretch.announced_culprit = finding.culprit.has_value();
  // The evidence must have time to double before it can overturn a verdict.
  stretch.next_review = now + std::clamp<Duration>(finding.duration, 100ms, 10s);
}

void StallDetector::stop_timing(Time now) {
  if (!stretch_ || stretch_->basis != Basis::timed) return;
  stretch_->extend(now);
  stretch_->basis = Basis::sampled;
  stretch_->estimated = true;
}

void StallDetector::lose_events() {
  if (!stretch_) return;
  stretch_->estimated = true;
  if (stretch_->id == 0) return close(stretch_->known_until);
  // It is a stall for certain, and is kept in case the loop turns out to be in it still.
  stretch_->basis = Basis::doubted;
}

void StallDetector::cut_off(Time now, const Ending& ending) {
  ending_ = ending;
  if (stretch_) close(stretch_->end(now), stretch_->reaches(now));
}

std::optional<Finding> StallDetector::unfinished(Time now) const {
  if (!stretch_ || !is_stall(*stretch_, stretch_->end(now))) return std::nullopt;
  if (stretch_->id == 0 && overload_.is_announced() && is_flood(*stretch_, stretch_->end(now)))
    return std::nullopt;
  return describe(*stretch_, stretch_->end(now), stretch_->reaches(now));
}

bool StallDetector::is_own_finding() const {
  return stretch_ && stretch_->id != 0 && !is_flood(*stretch_, stretch_->known_until);
}

Duration StallDetector::delay_exceeded_for(Duration time, Time now) const {
  Histogram all = delays_;
  if (stretch_ && stretch_->is_delay() && stretch_->stage == Stage::running)
    all.add(stretch_->end(now) - stretch_->start);
  return all.level_exceeded_by(time);
}

Duration StallDetector::held_for(Time now) const {
  if (!stretch_ || !(stretch_->is_delay() || stretch_->id != 0)) return {};
  return stretch_->end(now) - stretch_->start + stretch_->held_before;
}

StallDetector::Stretch& StallDetector::open(Time start, std::optional<Phase> phase, Basis basis) {
  start = std::max(start, last_end_);
  Stretch& stretch = stretch_.emplace(Stretch{.stage = stage_of(phase), .basis = basis});
  stretch.start = stretch.known_until = start;
  stretch.phase = phase;
  stretch.estimated = basis != Basis::timed;
  return stretch;
}

void StallDetector::close(Time end, bool ongoing) {
  if (stretch_ && stretch_->is_delay() && stretch_->stage == Stage::running)
    delays_.add(end - stretch_->start);
  if (stretch_ && is_stall(*stretch_, end))
    overload_.end_stall(describe(*stretch_, end, ongoing), is_flood(*stretch_, end));
  stretch_.reset();
  last_end_ = end;
}

bool StallDetector::is_stall(const Stretch& stretch, Time end) const {
  if (stretch.id != 0) return true;
  // A loop that had only just woken from a long sleep can seem to have been held, but soon polls again.
  const Duration before = stretch.sampled ? stretch.held_before : 0ns;
  if (end - stretch.start + before < context_.stall_threshold) return false;
  if (stretch.basis == Basis::guessed) return false;
  return stretch.stage != Stage::outside || stretch.mostly_covered(end);
}

/// Whether it is one iteration that had too many callbacks to run, none of which would be a stall by itself.
bool StallDetector::is_flood(const Stretch& stretch, Time end) const {
  // Samples start a little into a stall, so a callback may be this much longer than they show.
  const Duration unsampled = std::min<Duration>(context_.stall_threshold * 3 / 10, 30ms);
  const StallEvidence& evidence = stretch.samples().evidence;
  const Duration length = end - stretch.start;
  if (stretch.stage != Stage::running || length >= OverloadDetector::shortest ||
      evidence.callbacks.count == 0)
    return false;
  // Callbacks that mostly sleep are blocking calls, however short each is.
  const auto time = evidence.split(length);
  return evidence.callbacks.longest_hold() + unsampled < context_.stall_threshold &&
         !is_mostly_asleep(time, length) && !is_kept_from_gil(time, context_.stall_threshold);
}

Maturity StallDetector::maturity_at(Time time) const {
  // A start may be busy for long, as on a slow disk, but has little to wait for.
  constexpr Duration longest_start = 60s;
  if (!age_when_found_ || *age_when_found_ + waited_ >= 2s || time - found_at_ >= longest_start)
    return Maturity::grown;
  return waited_ < 100ms ? Maturity::fresh : Maturity::young;
}

Finding StallDetector::describe(Stretch stretch, Time end, bool ongoing) const {
  const StallEvidence& evidence = stretch.samples().evidence;
  if (stretch.stage == Stage::outside && end - evidence.last_sample > max_sample_gap) {
    // Nothing has waited on the loop since the samples stopped.
    end = std::min(end, std::max(evidence.last_sample, stretch.start + context_.stall_threshold));
    stretch.estimated = true;
    ongoing = false;
  }
  stretch.extend(end);
  Finding finding{.id = stretch.id,
                  .thread = thread_,
                  .phase = stretch.phase,
                  .start = stretch.start,
                  .duration = end - stretch.start,
                  .ongoing = ongoing,
                  .estimated = stretch.estimated,
                  .ticks_at_most = evidence.ticks_queued,
                  .microtasks_run = evidence.microtasks_run,
                  .time = evidence.split(end - stretch.start),
                  .quota = evidence.quota,
                  .paused_by = evidence.paused_by(),
                  .heap = evidence.heap,
                  .runner = context_.process.runner};
  const auto& times = stretch.phase_time;
  const auto* longest = std::max_element(times.begin(), times.end());
  if (*longest > 0ns) finding.phase = static_cast<Phase>(longest - times.begin());
  // A loop that has not polled since the first look was held before it too, if not for a known time.
  const bool was_there = context_.joined_at && stretch.start == found_at_ && age_when_found_ > found_at_;
  if (stretch.held_before > 0ns || was_there) finding.held_before = stretch.held_before;
  const StackEvidence& stacks = stretch.samples().stacks;
  const Duration threshold = context_.stall_threshold;
  stacks.attribution().attribute(finding, threshold);
  if (stretch.stage == Stage::running &&
      stacks.attribution().is_start(finding, maturity_at(stretch.start), threshold))
    finding.phase = Phase::startup;
  finding.kind = judge_stall(finding, evidence, stacks, threshold);
  if (finding.kind != FindingKind::cpu_starved) finding.paused_by.clear();
  // Whatever the loop was in the middle of, it did not take the time.
  if (finding.kind == FindingKind::gil_contention) {
    finding.gil.emplace().waited = finding.time.value_or(TimeSplit{}).waiting_for_gil.value_or(0ns);
    finding.origin = Origin::program;
    finding.own_share = 1;
  }
  if (finding.kind == FindingKind::blocking_call) finding.blocked = evidence.main_block();
  // Work that ends with its thread is over. A chain of jobs that ends the process from within never let go.
  if (ending_.has_finished && (!is_many_jobs(finding.kind) || finding.kind == FindingKind::callback_flood))
    finding.ongoing = false;
  if (finding.ongoing) finding.death = ending_.death;
  stacks.blame(finding);
  put_in_words(finding, context_, evidence);
  return finding;
}

}  // namespace loopscope::trace
