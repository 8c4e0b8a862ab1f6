// Findings in words: the report's opening, and live announcements.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "exporters/text/report.hpp"
#include "exporters/text/sections.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

constexpr std::size_t most_explained = 3;
constexpr std::size_t most_listed = 4;
constexpr std::size_t longest_prose = 6 * Page::columns;

std::string_view title_of(FindingKind kind) {
  switch (kind) {
    case FindingKind::nexttick_starvation:
      return "nextTick starvation";
    case FindingKind::microtask_starvation:
      return "microtask starvation";
    case FindingKind::long_callback:
      return "long callback";
    case FindingKind::pool_saturation:
      return "thread pool saturation";
  }
  return name_of(kind);
}

bool is_stall(const Finding& finding) { return finding.kind != FindingKind::pool_saturation; }

std::string_view label_of(const Finding& finding) {
  if (!is_stall(finding)) return "BACKLOG";
  return finding.ongoing ? "STUCK" : "STALLED";
}

std::string length_of(const Finding& finding) {
  return (finding.estimated ? "~" : "") + duration_text(finding.duration);
}

std::string phase_clause(const Finding& finding) {
  if (!finding.phase) return "";
  if (*finding.phase == Phase::startup) return " during startup";
  if (*finding.phase == Phase::outside) return " outside the loop";
  return fmt::format(" in the {} phase", name_of(*finding.phase));
}

std::string timing_of(const Finding& finding) {
  std::string text = "from " + duration_text(finding.start);
  if (finding.held_before) {
    text = *finding.held_before > Duration::zero()
               ? fmt::format("from at least {} before tracing began", duration_text(*finding.held_before))
               : "from before tracing began";
  }
  if (finding.ongoing) return text + ", and it had not ended";
  return fmt::format("{} to {}", text, duration_text(finding.start + finding.duration));
}

void explain(Page& page, const Finding& finding, const Report& report) {
  page.paragraph(fmt::format("{}: ", label_of(finding)), Tone::bad,
                 fmt::format("{}{} for {}{}", title_of(finding.kind), phase_clause(finding),
                             length_of(finding), finding.ongoing ? ", ongoing" : ""),
                 Tone::strong);
  const std::string place =
      is_stall(finding) ? loop_title(finding.thread, report) : fmt::format("pid {}", finding.thread.pid);
  page.paragraph("  When  ", Tone::faint, fmt::format("{}; {}", timing_of(finding), place));
  page.paragraph("  What  ", Tone::faint, shortened(finding.summary, longest_prose));
  page.paragraph("  Fix   ", Tone::good, shortened(finding.advice, longest_prose));
}

std::string one_line(const Finding& finding) {
  const std::string phase = finding.phase ? fmt::format(" in {}", name_of(*finding.phase)) : "";
  const std::string place = is_stall(finding) && finding.thread.tid != finding.thread.pid
                                ? fmt::format("tid {}", finding.thread.tid)
                                : fmt::format("pid {}", finding.thread.pid);
  return fmt::format("{}{}, {}", title_of(finding.kind), phase, place);
}

void list_briefly(Page& page, std::span<const Finding* const> findings, std::uint64_t dropped) {
  const auto note = [&](std::string_view text) { page.paragraph("Also: ", Tone::warning, text); };
  const std::size_t listed = std::min(findings.size(), most_listed);
  for (const Finding* finding : findings.first(listed)) {
    note(fmt::format("{}, for {} from {}{}", one_line(*finding), length_of(*finding),
                     duration_text(finding->start), finding->ongoing ? ", ongoing" : ""));
  }
  std::map<FindingKind, std::uint64_t> kinds;
  for (const Finding* finding : findings.subspan(listed)) ++kinds[finding->kind];
  std::vector<std::string> parts;
  parts.reserve(kinds.size() + 1);
  for (const auto& [kind, count] : kinds)
    parts.push_back(fmt::format("{} {}", count_text(count), title_of(kind)));
  if (dropped > 0) parts.push_back(fmt::format("{} too short to keep", count_text(dropped)));
  if (parts.empty()) return;
  note(fmt::format("{} more ({}). See the JSON report.", count_text(findings.size() - listed + dropped),
                   fmt::join(parts, ", ")));
}

void write_all_clear(Page& page, const Report& report) {
  const std::string length = duration_text(report.duration);
  if (report.loops.empty()) {
    page.paragraph("NO LOOP: ", Tone::warning,
                   fmt::format("no event loop was seen in {}, so there is no verdict. Check that the target "
                               "is a Node.js or libuv program, and that it gets as far as running its loop.",
                               length));
    return;
  }
  const bool whole = report.complete && report.losses[static_cast<std::size_t>(Loss::events)] == 0;
  page.paragraph(whole ? "HEALTHY: " : "NO FINDINGS: ", whole ? Tone::good : Tone::warning,
                 fmt::format("no stall or pool backlog of {} or more in {}",
                             duration_text(report.stall_threshold), whole ? length : "what was recorded"),
                 Tone::strong);
}

}  // namespace

void write_verdict(Page& page, const Report& report, const Ranking& findings) {
  if (findings.empty()) return write_all_clear(page, report);
  // Findings of one kind share their advice, so only the worst of each is explained.
  std::set<FindingKind> explained;
  Ranking others;
  for (const Finding* finding : findings) {
    if (explained.size() < most_explained && explained.insert(finding->kind).second) {
      explain(page, *finding, report);
    } else {
      others.push_back(finding);
    }
  }
  list_briefly(page, others, report.findings_dropped);
}

std::string announcement(Analysis::Moment moment, const Finding& finding, Style style) {
  const bool began = moment == Analysis::Moment::began;
  const bool over = !began && !finding.ongoing;
  const std::string_view label = over ? "ended" : is_stall(finding) ? "STUCK" : "BACKLOG";
  const std::string_view state = began ? " so far" : over ? "" : " and not over";
  return fmt::format("[{:>7}] {} {}: {}{}\n", duration_text(finding.start + finding.duration),
                     style.paint(over ? Tone::warning : Tone::bad, fmt::format("{:<7}", label)),
                     one_line(finding), length_of(finding), state);
}

}  // namespace loopscope::exporters
