#include "trace/analysis/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

std::string spoken(Duration duration) {
  const double ms = std::chrono::duration<double, std::milli>(duration).count();
  if (duration >= 1s) return fmt::format("{:.2f} s", ms / 1000);
  return fmt::format("{:.{}f} ms", ms, duration < 10ms ? 1 : 0);
}

std::string counted(std::uint64_t count, std::string_view noun) {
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
  if (*finding.phase == Phase::outside) return length + " outside uv_run";
  return fmt::format("{} in the {} phase", length, name_of(*finding.phase));
}

std::string thread_activity(const StallEvidence& evidence) {
  if (most(evidence.asleep, evidence)) {
    return fmt::format("; the thread was asleep in {} of {}", evidence.asleep,
                       counted(evidence.samples, "sample"));
  }
  if (evidence.cpu_span <= 0ns) return "";
  const double share = std::chrono::duration<double>(evidence.cpu_time) / evidence.cpu_span;
  return fmt::format("; the thread was on the CPU {:.0f}% of the time", 100 * std::min(share, 1.0));
}

std::string_view long_callback_subject(const Finding& finding, const StallEvidence& evidence) {
  if (finding.phase == Phase::startup || finding.phase == Phase::outside) return "The program's own code";
  if (evidence.marked == 0ns) return "Synchronous work";  // nothing says how many jobs it was
  if (evidence.turnovers > 0) return "Long-running callbacks";
  return most(evidence.in_microtask, evidence) ? "One promise callback" : "One callback";
}

std::string_view long_callback_advice(const Finding& finding, const StallEvidence& evidence, bool node) {
  if (finding.phase == Phase::outside) {
    return "Call uv_run again sooner: no timer or I/O is served while the program is outside it.";
  }
  if (finding.phase == Phase::startup) {
    return node ? "Nothing is served until the entry script and its imports have run. Load heavy modules on "
                  "first use, and move long set-up to a worker thread."
                : "Nothing is served until uv_run is called. Move long set-up to uv_queue_work.";
  }
  if (most(evidence.asleep, evidence)) {
    return node ? "Replace the synchronous call that waits (such as execSync, readFileSync or Atomics.wait) "
                  "with its asynchronous form."
                : "Replace the call that blocks with its asynchronous form, or move it to uv_queue_work.";
  }
  return node ? "Move the work to a worker thread, or split it into slices with setImmediate between them."
              : "Move the work to uv_queue_work, or do it in slices from an idle handle.";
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

std::string saturation_advice(const PoolEvidence& evidence, bool node) {
  if (evidence.slow_io_limit) {
    return fmt::format("{}, or start the process with a larger UV_THREADPOOL_SIZE: lookups get half of it.",
                       node
                           ? "Cache lookups, keep connections alive or use dns.resolve, which needs no thread"
                           : "Cache the results of uv_getaddrinfo");
  }
  const std::string holder = evidence.running.empty() ? "" : evidence.running.front().kind;
  if (holder.starts_with("crypto") || holder.starts_with("zlib")) {
    return fmt::format(
        "Limit how many {} jobs run at once, so that a thread stays free for other work. They are bound by "
        "the "
        "CPU, so a larger UV_THREADPOOL_SIZE speeds them up only if cores are idle.",
        holder);
  }
  if (holder.starts_with("fs.")) {
    return fmt::format(
        "Start the process with a larger UV_THREADPOOL_SIZE, or limit how many {} calls run at once. If each "
        "call is slow, look at the disk or mount behind it.",
        holder);
  }
  return "Start the process with a larger UV_THREADPOOL_SIZE, or limit how many jobs are submitted at once.";
}

}  // namespace

void word_stall(Finding& finding, const StallEvidence& evidence, std::string_view runtime) {
  if (finding.kind == FindingKind::nexttick_starvation) {
    finding.summary =
        fmt::format("The nextTick queue kept refilling and held the loop {}; a new tick had run in {} of {}.",
                    extent(finding), evidence.tick_turnovers, counted(evidence.samples, "sample"));
    finding.advice =
        "Schedule the next step with setImmediate in place of process.nextTick, so that timers and I/O run "
        "between steps.";
  } else if (finding.kind == FindingKind::microtask_starvation) {
    finding.summary = fmt::format(
        "The microtask queue kept refilling and held the loop {}; at least {} ran.", extent(finding),
        counted(evidence.microtasks_run.value_or(evidence.microtask_turnovers), "microtask"));
    finding.advice =
        "Awaiting a settled promise does not yield to the loop. Await setImmediate or setTimeout from "
        "node:timers/promises in the chain, so that timers and I/O run between steps.";
  } else {
    finding.summary = fmt::format("{} held the loop {}{}.", long_callback_subject(finding, evidence),
                                  extent(finding), thread_activity(evidence));
    finding.advice = long_callback_advice(finding, evidence, runtime == "node");
  }
}

void word_saturation(Finding& finding, const PoolEvidence& evidence, std::string_view runtime) {
  finding.summary = fmt::format(
      "Up to {}{} waited as long as {} for a pool thread: {}.", counted(evidence.max_queue_depth, "job"),
      evidence.waiting.empty() ? "" : fmt::format(" ({})", listed(evidence.waiting)),
      spoken(evidence.max_wait), saturation_cause(evidence));
  finding.advice = saturation_advice(evidence, runtime == "node");
}

}  // namespace loopscope::trace
