#include "trace/analysis/wording/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "trace/analysis/wording/advice.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

std::string spoken(Duration duration) {
  const double ms = std::chrono::duration<double, std::milli>(duration).count();
  if (duration >= 1s) return fmt::format("{:.2f} s", ms / 1000);
  return fmt::format("{:.{}f} ms", ms, duration < 10ms ? 1 : 0);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  constexpr std::uint64_t million = 1'000'000;
  if (count >= million) return fmt::format("{:.1f} million {}s", static_cast<double>(count) / million, noun);
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

bool most(std::uint64_t samples, const StallEvidence& evidence) { return 2 * samples > evidence.samples; }

/// Such as "for 1.20 s in the timers phase".
std::string extent(const Finding& finding) {
  const std::string_view qualifier = finding.held_before ? "at least " : finding.estimated ? "about " : "";
  std::string length =
      fmt::format("for {}{}", qualifier, spoken(finding.duration + finding.held_before.value_or(0ns)));
  if (!finding.phase) return length;
  if (*finding.phase == Phase::startup) return length + " at startup";
  if (*finding.phase == Phase::outside) return length + " outside its run";
  return fmt::format("{} in the {} phase", length, name_of(*finding.phase));
}

std::string percent(Duration part, Duration whole) {
  const double share = std::chrono::duration<double>(part) / std::max(whole, 1ns);
  return fmt::format("{:.0f}%", 100 * std::min(share, 1.0));
}

std::string_view long_callback_subject(const Finding& finding, const StallEvidence& evidence) {
  if (finding.phase == Phase::startup || finding.phase == Phase::outside) return "The program's own code";
  if (evidence.queued_jobs.count + evidence.callbacks.count > 1) return "Long-running callbacks";
  // Nothing says how many jobs it was.
  if (evidence.queued_jobs.watched + evidence.callbacks.watched == 0ns) return "Synchronous work";
  return most(evidence.in_microtask, evidence) ? "One promise callback" : "One callback";
}

std::string rejections_remark(const StallEvidence& evidence) {
  constexpr double worth_saying = 0.1;
  const double share = evidence.share_in_rejections();
  if (share < worth_saying) return "";
  return fmt::format(" Node spent {:.0f}% of the time going through the promises that they had rejected.",
                     100 * share);
}

std::string stall_summary(const Finding& finding, const StallEvidence& evidence) {
  const std::string held = "held the loop " + extent(finding);
  const auto turned_over = [&](std::uint64_t count) {
    return fmt::format("had run in {} of {}", count, counted(evidence.samples, "sample"));
  };
  switch (finding.kind) {
    case FindingKind::nexttick_starvation:
      return fmt::format("The nextTick queue kept refilling and {}; {}.", held,
                         finding.ticks_at_most > evidence.samples
                             ? "about " + counted(*finding.ticks_at_most, "tick") + " were queued"
                             : "a new tick " + turned_over(evidence.tick_turnovers));
    case FindingKind::microtask_starvation:
      return fmt::format("The microtask queue kept refilling and {}; at least {} ran.{}", held,
                         counted(evidence.microtasks_run.value_or(evidence.microtask_turnovers), "microtask"),
                         rejections_remark(evidence));
    case FindingKind::blocking_call:
      if (!finding.blocked) return fmt::format("The thread was stopped, or waited for memory, and {}.", held);
      return fmt::format(
          "A blocking {}{} {}.", finding.blocked->syscall,
          finding.blocked->object.empty() ? "" : ", waiting on " + finding.blocked->object + ",", held);
    case FindingKind::callback_flood:
      return fmt::format("Many short callbacks in a row {}; another {}.", held,
                         turned_over(evidence.callbacks.count));
    case FindingKind::gc_pause:
      return fmt::format("Garbage collection {}.", held);
    case FindingKind::cpu_starved:
      return fmt::format("The thread was ready to run but had no CPU, which {}; {}.", held,
                         finding.quota.empty() ? "other work had the CPUs" : "its quota is " + finding.quota);
    default:
      return fmt::format("{} {}.", long_callback_subject(finding, evidence), held);
  }
}

/// Such as "4 crypto.pbkdf2, 1 zlib".
std::string listed(const std::vector<JobCount>& counts) {
  constexpr std::size_t shown = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(counts.size(), shown); ++i) {
    text += fmt::format("{}{} {}", i == 0 ? "" : ", ", counts[i].count, counts[i].kind);
  }
  if (counts.size() > shown) text += " and " + counted(counts.size() - shown, "more kind");
  return text;
}

std::string saturation_cause(const PoolEvidence& evidence) {
  const std::uint32_t size = evidence.size.value_or(0);
  if (evidence.slow_io_limit) {
    return fmt::format("DNS lookups may use only {} of the {} threads, and the others were not all busy",
                       size - size / 2, size);
  }
  const std::string threads = size > 1    ? fmt::format("all {} threads were", size)
                              : size == 1 ? "the only thread was"
                                          : "every thread was";
  if (evidence.running.empty()) return threads + " busy";
  return fmt::format("{} busy with {}{}", threads, evidence.running.size() > 1 ? "mostly " : "",
                     evidence.running.front().kind);
}

}  // namespace

void word_stall(Finding& finding, const StallEvidence& evidence, std::string_view runtime) {
  finding.summary = stall_summary(finding, evidence);
  finding.advice = advice_for(finding, runtime);
}

void word_spin(Finding& finding, const SpinEvidence& evidence, Duration cpu_time, std::string_view runtime) {
  finding.summary = fmt::format(
      "The loop polled at least {} in {} with next to no I/O, never slept, and used {} of a CPU{}.",
      counted(evidence.polls, "time"), spoken(finding.duration), percent(cpu_time, finding.duration),
      evidence.cause.empty() ? "" : "; it is kept awake by " + evidence.cause);
  finding.advice = advice_for(finding, runtime);
}

void word_saturation(Finding& finding, const PoolEvidence& evidence, std::string_view runtime) {
  finding.summary = fmt::format(
      "Up to {}{} waited as long as {} for a pool thread: {}.", counted(evidence.max_queue_depth, "job"),
      evidence.waiting.empty() ? "" : fmt::format(" ({})", listed(evidence.waiting)),
      spoken(evidence.max_wait), saturation_cause(evidence));
  finding.advice = advice_for(finding, runtime);
}

void word_overload(Finding& finding, const LoadEvidence& evidence, std::string_view runtime) {
  std::string& text = finding.summary;
  text = fmt::format("The loop was {:.0f}% busy for {}, so new work had to wait its turn.",
                     100 * evidence.utilization, spoken(finding.duration));
  if (evidence.stalls > 0) {
    text += fmt::format(" Short callbacks piled up and kept it from polling {}, for up to {}.",
                        evidence.stalls == 1 ? "once" : counted(evidence.stalls, "time"),
                        spoken(evidence.longest_stall));
  }
  if (!finding.quota.empty()) text += fmt::format(" A CPU quota held it back: {}.", finding.quota);
  if (const auto& culprit = finding.culprit) {
    text += fmt::format(" The largest part, {:.0f}%, went to {}.", 100 * culprit->share,
                        subject_of(culprit->frame));
  }
  finding.advice = advice_for(finding, runtime);
}

std::string word_wakeups(ThreadId thread, Waker waker, double rate, const std::optional<Frame>& function,
                         bool is_callback) {
  // Two digits, since the rate varies more than that.
  const double step = std::pow(10, std::max(std::floor(std::log10(std::max(rate, 1.0))) - 1, 0.0));
  std::string text = fmt::format(
      "The {} of pid {} is woken about {:.0f} times a second by {}",
      thread.tid == thread.pid ? "main loop" : fmt::format("worker loop {}", thread.tid), thread.pid,
      std::round(rate / step) * step, waker == Waker::timer ? "one timer" : "pool jobs that move no data");
  if (function) {
    text += fmt::format("{} {}", is_callback ? ", for" : ", while it mostly runs", name_of(*function));
    if (function->start_line != 0) text += fmt::format(" at {}:{}", function->file, function->start_line);
  }
  return text + (waker == Waker::timer ? ". If that is not meant, check its delay: one that is zero, "
                                         "negative or too large runs at once."
                                       : ". If that is not meant, check that the callback stops, or waits, "
                                         "when a job gets nothing done.");
}

}  // namespace loopscope::trace
