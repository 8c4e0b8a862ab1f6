#include "exporters/text/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "exporters/text/sections.hpp"
#include "trace/stack.hpp"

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

std::string sampling_note(const Report& report) {
  if (report.source != "ptrace") return "A figure with ~ is an estimate, from samples.";
  return "This was sampled without eBPF, so a figure with ~ is an estimate. --backend bpf, which needs root, "
         "can time each phase, stall and pool job.";
}

/// The culprits, and the functions that the profile lists first.
Stack leading_frames(const Report& report) {
  constexpr double least_share = 0.05;
  Stack frames = culprits_of(report.findings);
  for (const LoopReport& loop : report.loops) {
    if (!loop.profile || !is_worth_showing(loop.profile)) continue;
    for (const FunctionTime& each : loop.profile->functions) {
      if (loop.profile->share_of(each.own) >= least_share) frames.push_back(each.function);
    }
  }
  return frames;
}

}  // namespace

Stack culprits_of(const std::vector<Finding>& findings) {
  Stack frames;
  for (const Finding& finding : findings) {
    if (finding.culprit) frames.push_back(finding.culprit->caller.value_or(finding.culprit->frame));
  }
  return frames;
}

void write_source_map_hint(Page& page, const Stack& frames) {
  const auto minified = std::ranges::find_if(
      frames, [](const Frame& frame) { return frame.owner == Frame::Owner::user && is_minified(frame); });
  if (minified == frames.end()) return;
  page.paragraph(
      "Note: ", Tone::warning,
      fmt::format("{} is minified, so places in it are line:column. For your own names and lines, build it "
                  "with a source map (esbuild --sourcemap, or webpack's devtool: 'source-map'), and "
                  "deploy the map beside it.",
                  shortened(minified->file, longest_note)));
}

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
  if (has_estimates(report)) note(sampling_note(report));
  write_source_map_hint(page, leading_frames(report));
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
  return std::move(page.text);
}

}  // namespace loopscope::exporters
