// What a check has to say: the faults and the loops that are over a limit, and what it has let pass.
#include <fmt/core.h>

#include "exporters/text/report.hpp"
#include "exporters/text/sections.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

std::string excused_text(const Excused& excused) {
  const bool is_kind = excused.reason == name_of(excused.worst.kind);
  const std::string what = excused.reason == name_of(Excuse::runner)
                               ? fmt::format("{}'s own work", excused.worst.runner)
                           : excused.reason == name_of(Excuse::slow_start) ? "slow start"
                           : is_kind ? std::string(title_of(excused.worst))
                                     : "module loading";
  const std::string extent = excused.count == 1
                                 ? " for " + length_of(excused.worst)
                                 : fmt::format(", {} times, the longest for {}", count_text(excused.count),
                                               length_of(excused.worst));
  return fmt::format("{}{}{}. To fail on it: --fail-on {}{}", what, extent, blame_clause(excused.worst),
                     is_kind ? "default," : "", excused.reason);
}

}  // namespace

std::string text_faults(const Report& report, const std::vector<Excused>& excused,
                        const std::vector<Finding>& known, Style style) {
  constexpr std::size_t explained_in_full = 3;
  Page page{style};
  std::size_t shown = 0;
  for (const Fault& fault : faults_in(report.findings)) {
    if (++shown <= explained_in_full) {
      write_fault(page, fault, report);
    } else {
      write_brief(page, fault);
    }
  }
  for (const Excused& each : excused) page.paragraph("Excused: ", Tone::warning, excused_text(each));
  write_set_aside(page, "Ignored: ", report.ignored, report.ignored_dropped);
  write_set_aside(page, "As in the baseline: ", known, 0);
  write_source_map_hint(page, culprits_of(report.findings));
  for (const std::string& note : report.notes) page.paragraph("Note: ", Tone::warning, note);
  return page.text;
}

std::string text_breaches(const std::vector<LoopBreach>& breaches, const Limits& limits, Style style) {
  Page page{style};
  for (const auto& [loop, busy, delay] : breaches) {
    const std::string title = loop_title(loop->thread, loop->name, loop->thread_name);
    if (busy && limits.max_busy) {
      page.paragraph("TOO BUSY: ", Tone::bad,
                     fmt::format("the {} was {:.1f}% busy, and the limit is {:g}%", title, 100 * *busy,
                                 100 * *limits.max_busy),
                     Tone::strong);
    }
    if (delay && limits.max_delay) {
      page.paragraph(
          "DELAYED: ", Tone::bad,
          fmt::format("the {} had a p99 delay of {}{}, and the limit is {}", title,
                      loop->estimated ? "~" : "", duration_text(*delay), duration_text(*limits.max_delay)),
          Tone::strong);
    }
    if (loop == breaches.front().loop) write_profile(page, *loop);
  }
  return page.text;
}

}  // namespace loopscope::exporters
