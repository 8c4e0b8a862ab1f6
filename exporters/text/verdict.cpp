// Findings in words: the report's opening.
#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "exporters/text/report.hpp"
#include "exporters/text/sections.hpp"
#include "trace/runtimes/vocabulary.hpp"
#include "trace/stack.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

constexpr std::size_t most_explained = 3;
constexpr std::size_t most_listed = 4;
constexpr std::size_t most_frames = 3;
constexpr std::size_t longest_prose = 6 * Page::columns;
/// Room for two of the longest paths that a frame can have.
constexpr std::size_t longest_places = 5000;

std::string phase_clause(const Finding& finding) {
  if (!finding.phase || finding.load || finding.gil || !finding.paused_by.empty()) return "";
  if (*finding.phase == Phase::startup) return " during startup";
  if (*finding.phase == Phase::outside) return " outside the loop";
  return fmt::format(" in the {} phase", name_of(*finding.phase));
}

/// The time of day, to match with logs, and then the times that --from and --to take.
std::string timing_of(const Finding& finding) {
  std::string text =
      finding.held_before ? "from before it was traced" : "from " + duration_text(finding.start);
  if (const auto start = finding.unix_start) {
    text = finding.held_before ? fmt::format("from {} or earlier", date_text(*start - *finding.held_before))
                               : fmt::format("{}, {}", date_text(*start), text);
  }
  if (!finding.death.empty()) return text + " until the process ended";
  if (finding.ongoing)
    return text + (finding.held_before ? "" : " into the trace") + ", and it had not ended";
  return fmt::format("{} to {} into the trace", text, duration_text(finding.start + finding.duration));
}

/// What a row that tells of only one of a fault's findings calls it.
std::string_view worst_title(const Fault& fault) {
  return fault.worst->death.empty() && !is_hung(*fault.worst) ? "the longest" : "the last";
}

std::string worst_clause(const Fault& fault) {
  return fault.count > 1 ? fmt::format(" ({})", worst_title(fault)) : "";
}

std::string share_clause(double share, const Culprit& culprit) {
  return fmt::format(" ({} of the time)", share_text(culprit.of_all_samples(share)));
}

/// The few functions that lead, where none has much of the time.
std::string spread_text(const Culprit& culprit) {
  std::string text = fmt::format("spread out: {} in {}", share_text(culprit.of_all_samples(culprit.share)),
                                 short_frame_text(culprit.frame));
  for (const auto& [frame, share] : culprit.runners_up)
    text += fmt::format(", {} in {}", share_text(culprit.of_all_samples(share)), short_frame_text(frame));
  return text;
}

/// Such as "92% native code, 8% asleep".
std::string split_text(const TimeSplit& time, Duration whole, const Vocabulary& runtime) {
  std::vector<std::pair<Duration, std::string_view>> parts{{time.asleep, "asleep"},
                                                           {time.waiting_for_cpu, "waiting for a CPU"}};
  if (!time.native) parts.emplace_back(time.on_cpu, "on the CPU");
  for (const auto& [part, name] : {std::pair{time.javascript, runtime.language},
                                   {time.native, "native code"},
                                   {time.gc, "garbage collection"},
                                   {time.waiting_for_gil, "waiting for the GIL"}}) {
    if (part) parts.emplace_back(*part, name);
  }
  return shares_text(std::move(parts), whole);
}

/// The frames next to the culprit that say most: what it called, and the program's own way to it.
std::string neighbours_text(const Finding& finding) {
  const Stack& stack = finding.stack();
  const auto culprit = finding.culprit ? std::ranges::find(stack, finding.culprit->frame) : stack.end();
  std::vector<std::string> names;
  if (!finding.culprit) {
    for (const Frame& frame : std::span(stack).first(std::min(stack.size(), most_frames)))
      names.emplace_back(name_of(frame));
  }
  for (auto frame = culprit; frame != stack.end() && names.size() < most_frames; ++frame) {
    const bool is_recursion = frame != culprit && function_of(*frame) == function_of(frame[-1]);
    if (frame->owner == Frame::Owner::user && frame != culprit && !is_recursion &&
        *frame != finding.culprit->caller && std::ranges::count(names, short_frame_text(*frame)) == 0)
      names.push_back(short_frame_text(*frame));
  }
  return fmt::to_string(fmt::join(names, " < "));
}

void write_places(Page& page, const Finding& finding) {
  const auto row = [&](std::string_view label, const std::string& text, std::optional<Tone> tone = {}) {
    page.paragraph(label, Tone::faint, shortened(text, longest_places), tone);
  };
  if (finding.pool) {
    std::vector<std::string> shown;
    for (const auto& [role, jobs] :
         {std::pair{"runs", &finding.pool->running}, {"waits", &finding.pool->waiting}}) {
      for (const JobCount& each : *jobs) {
        const auto origin = finding.pool->origins.find(each.kind);
        if (origin == finding.pool->origins.end() || std::ranges::count(shown, each.kind) != 0) continue;
        if (shown.size() == most_frames) return;
        row(shown.empty() ? "  Where " : "        ",
            fmt::format("{} {}, from {}", each.kind, role, culprit_text(origin->second, frame_text)),
            Tone::strong);
        shown.push_back(each.kind);
      }
    }
    return;
  }
  if (const auto& culprit = finding.culprit; culprit && culprit->is_spread()) {
    row("  Where ", spread_text(*culprit), Tone::strong);
    if (const auto& common = culprit->common_caller) {
      // The culprit's caller has the line of the call, and the other only that on which the function starts.
      const bool is_caller = culprit->caller && SameFunction{}(*culprit->caller, common->frame);
      row("  Under ",
          frame_text(is_caller ? *culprit->caller : common->frame) + share_clause(common->share, *culprit),
          Tone::strong);
    }
    return;
  }
  if (const auto& culprit = finding.culprit) {
    // It has no rival, so the other stacks had nothing but the runtime.
    const bool is_minor = culprit->share > 0 && culprit->share < Culprit::spread_below;
    row("  Where ",
        (is_minor ? "mostly in the runtime; then " : "") + culprit_text(*culprit, frame_text) +
            share_clause(culprit->share, *culprit),
        Tone::strong);
  }
  if (const std::string frames = neighbours_text(finding); !frames.empty())
    row(finding.culprit ? "  From  " : "  Stack ", frames);
}

/// The culprit's line, and for one in a package also the user's own line that calls it.
void write_source(Page& page, const Finding& finding) {
  if (!finding.culprit) return;
  const Culprit& culprit = *finding.culprit;
  std::string_view label = "  Code  ";
  for (const Frame& frame : {culprit.frame, culprit.caller.value_or(Frame{})}) {
    if (frame.source.empty()) continue;
    page.paragraph(std::exchange(label, "        "), Tone::faint,
                   shortened(fmt::format("{} | {}", short_place_text(frame), frame.source), longest_prose));
  }
}

/// Such as "crypto.pbkdf2 for POST /login, POST /signup".
std::string routes_text(const PoolEvidence& pool) {
  constexpr std::size_t most_routes = 3;
  std::vector<std::string> kinds;
  for (const auto& [kind, routes] : pool.routes) {
    std::vector<std::string> names;
    for (const Request& each : std::span(routes).first(std::min(routes.size(), most_routes)))
      names.push_back(shortened(endpoint_text(each), Page::columns));
    kinds.push_back(fmt::format("{} for {}{}", kind, fmt::join(names, ", "),
                                routes.size() > most_routes ? " and more" : ""));
  }
  return fmt::to_string(fmt::join(kinds, "; "));
}

void write_requests(Page& page, const Fault& fault) {
  const Finding& finding = *fault.worst;
  std::string text;
  if (finding.pool) {
    text = routes_text(*finding.pool);
  } else if (finding.request) {
    text = request_text(*finding.request) + (finding.request->path.empty() ? "" : worst_clause(fault));
  }
  if (!text.empty()) page.paragraph("  For   ", Tone::faint, shortened(text, longest_prose), Tone::strong);
}

std::string extent_of(const Fault& fault) {
  const std::string ongoing = !fault.worst->death.empty() ? fmt::format("; then {}", fault.worst->death)
                              : fault.is_ongoing()        ? ", ongoing"
                                                          : "";
  if (fault.count == 1) return fmt::format(" for {}{}", length_of(*fault.worst), ongoing);
  const Finding& worst = *fault.worst;
  const std::string times =
      fmt::format(", {} times{}", count_text(fault.count),
                  fault.places > 1 ? " in " + counted(fault.places, worst.pool ? "pool" : "loop") : "");
  // A sum of times that overlap, or that reach back before tracing, could exceed the recording.
  if (fault.places > 1 || worst.held_before || is_hung(worst))
    return fmt::format("{}, {} for {}{}", times, worst_title(fault), length_of(worst), ongoing);
  return fmt::format("{}, {}{} in all{}", times, worst.estimated ? "~" : "", duration_text(fault.covered),
                     ongoing);
}

void list_briefly(Page& page, std::span<const Fault> faults, std::uint64_t dropped) {
  const std::size_t listed = std::min(faults.size(), most_listed);
  for (const Fault& fault : faults.first(listed)) write_brief(page, fault);
  std::uint64_t more = dropped;
  for (const Fault& fault : faults.subspan(listed)) more += fault.count;
  if (more == 0) return;
  page.paragraph("Also: ", Tone::warning,
                 fmt::format("{}{}. See the JSON report.", counted(more, "more finding"),
                             dropped > 0 ? fmt::format(" ({} too short to keep)", count_text(dropped)) : ""));
}

void write_slow_starts(Page& page, std::span<const Fault> starts) {
  if (starts.empty()) return;
  const Finding& worst = *starts.front().worst;
  std::uint64_t count = 0;
  for (const Fault& each : starts) count += each.count;
  page.paragraph(
      "Slow start: ", Tone::warning,
      fmt::format("{} as the {} started ({}){}{}", length_of(worst),
                  loop_title(worst.thread, "", worst.thread_name), title_of(worst), blame_clause(worst),
                  count > 1 ? fmt::format("; and {} more", count_text(count - 1)) : ""));
  page.tie_to(worst);
}

bool has_died(const ProcessReport& process) { return !process.death.empty(); }

/// Those that no finding tells of.
void write_deaths(Page& page, const Report& report) {
  std::size_t shown = 0;
  for (const ProcessReport& process : report.processes) {
    const auto tells_of_it = [&](const Finding& each) {
      return each.thread.pid == process.pid && !each.death.empty();
    };
    if (!has_died(process) || std::ranges::any_of(report.findings, tells_of_it) || ++shown > most_explained)
      continue;
    page.paragraph("DIED: ", Tone::bad,
                   fmt::format("process {} {}", process.pid, fate_of_process(process.death)), Tone::strong);
  }
}

void write_all_clear(Page& page, const Report& report, bool started_slowly) {
  const std::string length = duration_text(report.duration);
  if (report.loops.empty() && report.complete && !report.losses.may_hide()) {
    std::vector<std::string_view> runtimes;
    for (const Vocabulary* each : vocabularies()) {
      if (!each->display_name.empty()) runtimes.push_back(each->display_name);
    }
    page.paragraph("NO LOOP: ", Tone::warning,
                   fmt::format("no event loop was seen in {}, so there is no verdict. Check that the target "
                               "gets as far as running its loop, and that it is built on one of these: {}.",
                               length, fmt::join(runtimes, ", ")));
    return;
  }
  if (!report.ignored.empty() || std::ranges::any_of(report.processes, has_died)) return;
  const bool whole = is_seen_throughout(report);
  const Time from = report.excerpt ? report.excerpt->window.from : Time::zero();
  const std::string since =
      report.unix_time > Duration::zero() ? " from " + date_text(report.unix_time + from) : "";
  page.paragraph(
      whole ? "HEALTHY: " : "NO FINDINGS: ", whole ? Tone::good : Tone::warning,
      fmt::format("no stall or pool backlog of {} or more in {}{}{}", duration_text(report.stall_threshold),
                  whole ? length : "what could be seen", since, started_slowly ? ", once running" : ""),
      Tone::strong);
}

}  // namespace

std::string_view label_of(const Finding& finding) {
  if (!is_stall(finding.kind)) return traits_of(finding.kind).label;
  if (!finding.death.empty()) return "DIED";
  if (!finding.paused_by.empty()) return "PAUSED";
  return is_stuck(finding) ? "STUCK" : "STALLED";
}

std::string length_of(const Finding& finding) {
  if (finding.held_before) return "at least " + duration_text(finding.length());
  return (finding.estimated ? "~" : "") + duration_text(finding.duration);
}

std::string one_line(const Finding& finding) {
  const std::string phase =
      finding.phase && !finding.load && !finding.gil ? fmt::format(" in {}", name_of(*finding.phase)) : "";
  const std::string place =
      !finding.pool && finding.thread.tid != finding.thread.pid
          ? fmt::format("tid {}{}", finding.thread.tid, quoted_name(finding.thread_name))
          : fmt::format("pid {}", finding.thread.pid);
  return fmt::format("{}{}, {}", title_of(finding), phase, place);
}

std::string culprit_text(const Culprit& culprit, std::string (*text_of)(const Frame&)) {
  return text_of(culprit.frame) + (culprit.caller ? ", called from " + text_of(*culprit.caller) : "");
}

std::string blame_clause(const Finding& finding) {
  if (!finding.culprit) return "";
  const Culprit& culprit = *finding.culprit;
  if (!culprit.is_spread() || finding.load) {
    return "; " + shortened(culprit_text(culprit, short_frame_text), 2 * Page::columns) +
           (finding.load ? fmt::format(", {} of the time", share_text(culprit.of_all_samples(culprit.share)))
                         : "");
  }
  if (!culprit.common_caller) return "; spread over many functions";
  return "; spread out under " + shortened(short_frame_text(culprit.common_caller->frame), 2 * Page::columns);
}

std::string request_clause(const Finding& finding) {
  return finding.request ? "; for " + shortened(endpoint_text(*finding.request), Page::columns) : "";
}

void write_fault(Page& page, const Fault& fault, const Report& report) {
  const Finding& finding = *fault.worst;
  page.paragraph(fmt::format("{}: ", label_of(finding)), Tone::bad,
                 fmt::format("{}{}{}", title_of(finding), phase_clause(finding), extent_of(fault)),
                 Tone::strong);
  page.tie_to(finding);
  write_places(page, finding);
  write_source(page, finding);
  write_requests(page, fault);
  if (!finding.task.empty()) page.paragraph("  Task  ", Tone::faint, finding.task + worst_clause(fault));
  const std::string place = finding.pool           ? fmt::format("pid {}", finding.thread.pid)
                            : report.loops.empty() ? loop_title(finding.thread, "", finding.thread_name)
                                                   : loop_title(finding.thread, report);
  page.paragraph("  When  ", Tone::faint,
                 fmt::format("{}{}; {}", fault.count > 1 ? fmt::format("{}: ", worst_title(fault)) : "",
                             timing_of(finding), place));
  page.paragraph("  What  ", Tone::faint, shortened(finding.summary, longest_prose));
  if (finding.time && finding.paused_by.empty())
    page.paragraph("  Time  ", Tone::faint,
                   split_text(*finding.time, finding.duration, vocabulary_of(finding.runtime)));
  page.paragraph("  Fix   ", Tone::good, shortened(finding.advice, longest_prose));
}

std::string brief_text(const Fault& fault) {
  return one_line(*fault.worst) + extent_of(fault) + blame_clause(*fault.worst) +
         request_clause(*fault.worst);
}

void write_brief(Page& page, const Fault& fault) {
  const Finding& worst = *fault.worst;
  const std::string when = worst.unix_start && !worst.held_before
                               ? fmt::format("; {} at {}", fault.count > 1 ? worst_title(fault) : "began",
                                             clock_text(*worst.unix_start))
                               : "";
  page.paragraph("Also: ", Tone::warning, brief_text(fault) + when);
  page.tie_to(worst);
}

void write_set_aside(Page& page, std::string_view label, const std::vector<Finding>& findings,
                     std::uint64_t dropped) {
  if (findings.empty()) return;
  const Ranking faults = faults_in(findings);
  page.paragraph(label, Tone::warning,
                 fmt::format("{}{} {}", counted(findings.size() + dropped, "finding"),
                             faults.size() == 1 ? ":" : ", led by", brief_text(faults.front())));
}

void write_verdict(Page& page, const Report& report, const Ranking& faults) {
  const auto starts =
      std::ranges::find_if(faults, [](const Fault& each) { return is_slow_start(*each.worst); });
  const std::span<const Fault> running(faults.begin(), starts);
  write_deaths(page, report);
  if (running.empty()) write_all_clear(page, report, starts != faults.end());
  const std::size_t explained = std::min(running.size(), most_explained);
  for (const Fault& fault : running.first(explained)) write_fault(page, fault, report);
  list_briefly(page, running.subspan(explained), report.findings_dropped);
  write_slow_starts(page, {starts, faults.end()});
  write_set_aside(page, "Ignored: ", report.ignored, report.ignored_dropped);
}

}  // namespace loopscope::exporters
