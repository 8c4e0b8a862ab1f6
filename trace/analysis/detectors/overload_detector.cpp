#include "trace/analysis/detectors/overload_detector.hpp"

#include "trace/analysis/wording/advice.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

/// A loop that is 90% busy works this many times as long as it waits.
constexpr double busy_per_waiting = 9;
/// An overload outlasts this much more waiting than that allows, so that a pause does not split it in two.
constexpr Duration longest_idle = 250ms;
/// With more than this, it is no longer said to be going on.
constexpr Duration negligible_idle = 50ms;
/// One flood explains its own time. It takes this many to make an overload.
constexpr int fewest_floods = 3;

bool is_running(std::optional<Phase> phase) { return phase != Phase::startup && phase != Phase::outside; }

void count_flood(LoadEvidence& evidence, const Finding& flood) {
  const Duration starved =
      flood.kind == FindingKind::cpu_starved && flood.time ? flood.time->waiting_for_cpu : 0ns;
  ++evidence.stalls;
  Duration& longest = evidence.longest_by_kind[flood.kind];
  longest = std::max(longest, flood.duration);
  evidence.longest_stall = std::max(evidence.longest_stall, flood.duration);
  evidence.longest_stall_with_cpu =
      std::max(evidence.longest_stall_with_cpu, flood.own_part(flood.duration - starved));
}

/// What a sentence calls the culprit, whose place the report gives just above.
std::string_view subject_of(const Frame& culprit) {
  return culprit.function.empty() ? "that function" : std::string_view(culprit.function);
}

std::string overload_summary(const Finding& finding, const LoadEvidence& evidence) {
  std::string text = fmt::format("The loop was {} busy for {}, so new work had to wait its turn.",
                                 share_text(evidence.utilization), length_text(finding));
  if (evidence.stalls > 0) {
    text += fmt::format(" Short callbacks piled up and kept it from polling {}, for up to {}.",
                        evidence.stalls == 1 ? "once" : counted(evidence.stalls, "time"),
                        duration_text(evidence.longest_stall));
  }
  if (!finding.quota.empty()) text += fmt::format(" A CPU quota held it back: {}.", finding.quota);
  // More than a small share may have gone to the runtime alone.
  if (const auto& culprit = finding.culprit; culprit && culprit->share >= Culprit::spread_below) {
    text += fmt::format(" The largest part, {}, went to {}.",
                        share_text(culprit->of_all_samples(culprit->share)), subject_of(culprit->frame));
  }
  return text;
}

std::string overload_advice(const Finding& finding, const Vocabulary& runtime) {
  constexpr double worth_fixing = 0.2;
  constexpr std::string_view share_the_load = "spread the load over more processes, or limit it";
  if (!finding.quota.empty())
    return "Raise the container's CPU limit, or spread the load over more containers.";
  if (const std::string cost = advice_on_runtime_cost(finding, runtime); !cost.empty())
    return cost + " A batch job needs no fix.";
  if (!finding.culprit || finding.culprit->share < worth_fixing) {
    return fmt::format("No one function takes much of the time, so {}. A batch job needs no fix.",
                       share_the_load);
  }
  // A dependency is not the user's to change.
  const Culprit& culprit = *finding.culprit;
  const std::string fix =
      culprit.frame.owner == Frame::Owner::user
          ? fmt::format("Make {} cheaper or call it less often", subject_of(culprit.frame))
          : fmt::format("Give {} less to do", is_in_package(finding) ? culprit.package : "that code");
  // A package that none of the user's code calls is the server itself, which cannot be moved.
  const bool can_move = culprit.frame.owner == Frame::Owner::user || culprit.caller;
  return fmt::format("{}{}. Failing that, {}. A batch job needs no fix.", fix,
                     can_move ? or_move_it(finding, runtime) : "", share_the_load);
}

}  // namespace

void OverloadDetector::pass(Time until, Duration busy, Duration waiting) {
  counted_until_ = until;
  if (!run_ && busy > 0ns) run_.emplace(Run{.start = until - busy - waiting, .end = until - busy - waiting});
  if (!run_) return;
  Run& run = *run_;
  run.surplus += Seconds(busy) - busy_per_waiting * Seconds(waiting);
  run.waited += waiting;
  run.unexplained += busy + waiting;
  if (run.surplus >= run.peak) {
    run.peak = run.surplus;
    run.end = until;
    run.waited_by_end = run.waited;
  }
  if (run.surplus < 0s || run.peak - run.surplus > busy_per_waiting * longest_idle) close(until);
}

void OverloadDetector::pass_timed(Time until) {
  if (!timed_phase_ || until <= counted_until_) return;
  const Duration elapsed = until - counted_until_;
  const bool is_waiting = timed_phase_ == Phase::poll_wait;
  pass(until, is_waiting ? 0ns : elapsed, is_waiting ? elapsed : 0ns);
}

void OverloadDetector::enter(Time now, std::optional<Phase> phase) {
  pass_timed(now);
  timed_phase_ = is_running(phase) ? phase : std::nullopt;
  if (!is_running(phase)) close(now);
  if (!timed_phase_) return;
  // Nothing is known of a longer gap, as when events were lost.
  if (now - counted_until_ > longest_idle) close(now);
  counted_until_ = std::max(counted_until_, now);
}

void OverloadDetector::add(Time now, const LoopSampled& sample) {
  const Duration span = std::min(bounded(sample.span), now - counted_until_);
  enter(now - span, std::nullopt);
  if (!is_running(sample.phase) || now - span - counted_until_ > longest_idle) close(now);
  const Duration waiting = std::min(bounded(sample.waiting), span);
  if (is_running(sample.phase)) pass(now, span - waiting, waiting);
}

void OverloadDetector::add(Time now, const StackSample& sample) {
  if (!run_) return;
  if (!run_->stacks) run_->stacks = std::make_unique<StackEvidence>();
  run_->stacks->add(now, sample, context_.process);
  if (sample.phase) accumulate(run_->phase_time.at(index_of(*sample.phase)), sample.weight);
}

void OverloadDetector::advance(Time now, Duration undecided, bool is_explained) {
  pass_timed(now);
  if (!run_) return;
  Run& run = *run_;
  const Duration settled = run.unexplained - undecided;
  if (is_explained && settled < undecided) return close(now - undecided);
  if (!run.is_announced && settled - (counted_until_ - run.end) >= shortest) announce(run);
  // However long it has lasted, a second that another finding explains ends it.
  if (run.is_announced && settled > shortest) run.unexplained = shortest + undecided;
}

void OverloadDetector::announce(Run& run) {
  run.is_announced = true;
  // The first flood was announced before anything else was known. This is its revised verdict.
  if (!run.floods.empty()) run.id = run.floods.front().id;
  run.floods.clear();
  if (run.id == 0) {
    run.id = context_.findings.begin(describe(run, true));
  } else {
    context_.findings.revise(describe(run, true));
  }
}

void OverloadDetector::end_stall(Finding stall, bool is_flood) {
  if (run_ && is_flood && !stall.ongoing && (stall.id == 0 || !expects_floods())) {
    count_flood(run_->evidence, stall);
    if (!stall.quota.empty()) run_->quota = stall.quota;
    if (run_->is_announced) return;
    run_->unexplained -= std::max<Duration>(stall.duration - shortest / fewest_floods - 1ns, 0ns);
    run_->floods.push_back(std::move(stall));
    return;
  }
  // The recording has ended in one more flood.
  if (is_announced() && is_flood && stall.id == 0) return count_flood(run_->evidence, stall);
  if (run_ && (run_->unexplained -= 2 * stall.duration) < 0ns) close(stall.start);
  log_stall(std::move(stall));
}

void OverloadDetector::log_stall(Finding stall) {
  if (stall.id == 0) stall.id = context_.findings.begin(stall);
  context_.findings.end(std::move(stall));
}

void OverloadDetector::cut_off(Time now, const Ending& ending) {
  pass_timed(now);
  close(now, /*may_be_ongoing=*/!ending.has_finished && now - counted_until_ <= longest_idle);
}

void OverloadDetector::close(Time latest_end, bool may_be_ongoing) {
  if (!run_) return;
  run_->end = std::clamp(latest_end, run_->start, run_->end);
  if (run_->is_announced) context_.findings.end(describe(*run_, may_be_ongoing));
  for (Finding& flood : run_->floods) log_stall(std::move(flood));
  run_.reset();
}

void OverloadDetector::add_unfinished(std::vector<Finding>& findings) const {
  if (!run_) return;
  if (run_->is_announced) findings.push_back(describe(*run_, true));
  findings.insert(findings.end(), run_->floods.begin(), run_->floods.end());
}

Finding OverloadDetector::describe(const Run& run, bool may_be_ongoing) const {
  Finding finding{.id = run.id,
                  .kind = FindingKind::loop_saturation,
                  .thread = thread_,
                  .start = run.start,
                  .duration = run.end - run.start,
                  .ongoing = may_be_ongoing && run.peak - run.surplus < busy_per_waiting * negligible_idle,
                  .estimated = context_.sampled(),
                  .load = run.evidence,
                  .quota = run.quota};
  if (context_.is_first_look(run.start)) finding.held_before = 0ns;
  finding.load->utilization = 1 - Seconds(run.waited_by_end) / std::max(finding.duration, shortest);
  if (const auto* most = std::ranges::max_element(run.phase_time); *most > 0ns)
    finding.phase = static_cast<Phase>(most - run.phase_time.begin());
  if (run.stacks) run.stacks->blame(finding);
  put_in_words(finding, context_);
  return finding;
}

Wording word_loop_saturation(const Finding& finding, const StallEvidence& /*evidence*/,
                             const Vocabulary& runtime) {
  return {overload_summary(finding, finding.load.value_or(LoadEvidence{})),
          overload_advice(finding, runtime)};
}

}  // namespace loopscope::trace
