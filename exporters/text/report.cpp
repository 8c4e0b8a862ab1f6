#include "exporters/text/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "exporters/text/sections.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

constexpr std::size_t most_notes = 5;
constexpr std::size_t longest_note = 5 * Page::columns;

bool has_estimates(const Report& report) {
  return std::ranges::any_of(report.loops, &LoopReport::estimated) ||
         std::ranges::any_of(report.findings, &Finding::estimated) ||
         std::ranges::any_of(report.pools, [](const PoolReport& pool) {
           return pool.estimated && pool.saturated > Duration::zero();
         });
}

}  // namespace

void write_caveats(Page& page, const Report& report) {
  const auto note = [&](std::string_view text) { page.paragraph("Note: ", Tone::warning, text); };
  const Duration length = report.excerpt ? report.excerpt->recording_length : report.duration;
  if (report.excerpt) {
    note(fmt::format("The figures are for {} to {} of a recording of {}.{}",
                     duration_text(report.excerpt->window.from), duration_text(report.excerpt->window.to),
                     duration_text(length),
                     report.findings.empty() ? "" : " Findings that reach into that time are shown whole."));
  }
  if (!report.complete) {
    note(fmt::format("The recording is incomplete, so what happened after {} is unknown.",
                     duration_text(length)));
  }
  std::vector<std::string> notes = report.notes;
  // The verdict has told of these.
  for (const ProcessReport& process : report.processes) {
    if (!process.death.empty()) std::erase(notes, death_note(process.pid, process.death));
  }
  const std::size_t shown = std::min(notes.size(), most_notes);
  for (std::size_t index = 0; index < shown; ++index) note(shortened(notes[index], longest_note));
  if (shown < notes.size())
    note(fmt::format("The JSON report has {}.", counted(notes.size() - shown, "more note")));
}

std::string text_report(const Report& report, Style style) {
  Page page{.style = style};
  const Ranking faults = faults_in(report.findings);
  write_verdict(page, report, faults);
  write_caveats(page, report);
  write_loops(page, report, faults);
  write_pools(page, report);
  if (has_estimates(report)) page.line(Tone::faint, "~ marks a figure that was estimated from samples.");
  return std::move(page.text);
}

}  // namespace loopscope::exporters
