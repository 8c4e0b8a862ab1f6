// What top shows.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "exporters/text/live.hpp"
#include "exporters/text/report.hpp"
#include "exporters/text/sections.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

/// The heading, the keys, and the part on one loop.
constexpr std::size_t fixed_rows = 13;

/// From 0.1 ms to a second, on a logarithmic scale.
std::string sparkline(const std::deque<Duration>& delays, std::size_t columns) {
  constexpr std::array<std::string_view, 8> levels{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr double lowest_ns = 1e5, levels_per_decade = 1.75;
  std::string text;
  for (std::size_t index = delays.size() - std::min(delays.size(), columns); index < delays.size(); ++index) {
    const double level =
        std::log10(std::max(static_cast<double>(delays[index].count()) / lowest_ns, 1.0)) * levels_per_decade;
    text += levels.at(std::min(static_cast<std::size_t>(level), levels.size() - 1));
  }
  return text;
}

std::string busy_text(const LoopGauge& loop) {
  return loop.utilization ? marked_share_text(*loop.utilization, loop.sampled) : "-";
}

std::string delay_text(const LoopGauge& loop) {
  const Duration delay = loop.delays.back();
  return loop.sampled && delay == Duration::zero() ? "-" : (loop.sampled ? "~" : "") + duration_text(delay);
}

std::string losses_clause(const Losses& losses) {
  return losses.may_hide() ? "; " + printable(losses.notes().front()) : "";
}

bool is_stuck(const Meter& meter, ThreadId thread) {
  return std::ranges::any_of(meter.status().ongoing, [&](const Finding& each) {
    return each.thread == thread && is_stall(each.kind);
  });
}

/// The first of `rows` entries to show, so that the selected one is among them.
std::size_t first_shown(std::size_t selected, std::size_t rows) {
  return selected - std::min(selected, rows - 1);
}

std::string row_name(const LoopReport& loop) {
  constexpr std::size_t columns = 14;
  if (loop.thread.tid == loop.thread.pid) return "main";
  return loop.thread_name.empty() ? fmt::format("worker {}", loop.thread.tid)
                                  : shortened(loop.thread_name, columns);
}

void write_loop_rows(Page& page, const Meter& meter, const View& view, std::size_t rows) {
  constexpr std::string_view row = "{:1} {:>7} {:<14} {:>5} {:<9} {:>8} {}";
  constexpr std::size_t before_sparkline = 51;
  page.line(Tone::faint,
            fmt::format(row, "", "PID", "LOOP", "BUSY", "PHASE", "DELAY", "LONGEST DELAY, 0.1 ms TO 1 s"));
  const std::size_t first = first_shown(view.loop, rows);
  std::size_t index = 0;
  for (const auto& [thread, loop] : meter.loops()) {
    const std::size_t place = index++;
    if (place < first || place >= first + rows) continue;
    const bool stuck = is_stuck(meter, thread);
    const std::string text = fmt::format(
        row, place == view.loop && meter.loops().size() > 1 ? ">" : "", thread.pid, row_name(loop.now.totals),
        busy_text(loop), loop.now.phase ? name_of(*loop.now.phase) : "-", delay_text(loop),
        sparkline(loop.delays, view.columns - std::min(view.columns, before_sparkline)));
    page.line(stuck ? page.style.paint(Tone::bad, text) : text);
  }
}

void write_loop_part(Page& page, const Meter& meter, const LoopGauge& loop, std::size_t columns) {
  constexpr std::size_t rows = 4, around_bar = 19;
  const long bar_width = static_cast<long>(std::max(columns / 2, around_bar + 1) - around_bar);
  const auto cell = [&](std::size_t phase) {
    const double share = loop.phase_shares.at(phase);
    return fmt::format("  {:<9} {:>5} {:<{}} ", phase_names.at(phase), share_text(share),
                       bar(share, bar_width), bar_width);
  };
  for (std::size_t row = 1; row <= rows; ++row) page.line(cell(row) + cell(row + rows));
  const auto labelled = [&](std::string_view label, const std::string& text) {
    page.line(page.style.paint(Tone::faint, label) +
              shortened(text, columns - std::min(columns - 1, label.size())));
  };
  labelled("  queues  ", depths_text(loop.now));
  const auto& pools = meter.status().pools;
  const auto pool = std::ranges::find(pools, loop.now.totals.thread.pid, &PoolStatus::pid);
  labelled("  pool    ", pool == pools.end() ? "not in use" : pool_text(*pool));
}

/// Such as "61% GET /users/:id, 39% (no known request)". Empty if no request is known.
std::string routes_line(const ProfileReport& profile) {
  constexpr std::size_t most_routes = 3;
  const auto rows = request_rows(profile, most_routes);
  return rows.empty() ? "" : shares_text({rows.begin(), rows.end()}, profile.sampled);
}

/// Returns how many of `rows` it has used.
std::size_t write_recent_profile(Page& page, const ProfileReport& profile, std::string_view runtime,
                                 std::size_t rows, std::size_t columns) {
  constexpr std::size_t heading_rows = 3, most_functions = 10;
  if (rows <= heading_rows || !is_worth_showing(profile)) return 0;
  const auto lines = [&] { return static_cast<std::size_t>(std::ranges::count(page.text, '\n')); };
  const std::size_t before = lines();
  const std::string label = fmt::format("  last {} s  ", RecentSamples::span / std::chrono::seconds(1));
  page.line(page.style.paint(Tone::faint, label) +
            shortened(packages_text(profile) + "; " + activities_text(profile, runtime),
                      columns - std::min(columns - 1, label.size())));
  rows -= heading_rows;
  if (const std::string routes = routes_line(profile); !routes.empty() && rows > 1) {
    page.line(page.style.paint(Tone::faint, fmt::format("{:<{}}", "  requests", label.size())) +
              shortened(routes, columns - std::min(columns - 1, label.size())));
    --rows;
  }
  write_functions(page, profile, std::min(rows, most_functions), columns);
  return lines() - before;
}

void write_findings(Page& page, const std::vector<Finding>& findings, const View& view, std::size_t rows) {
  page.line(Tone::faint, findings.empty() ? "  No findings so far" : "  BEGAN             FOR FINDING");
  const std::size_t first = first_shown(view.finding, rows);
  for (std::size_t index = first; index < std::min(findings.size(), first + rows); ++index) {
    const Finding& finding = findings[index];
    const std::string text =
        shortened(fmt::format("{:1} {:<12} {:>8} {}{}, pid {}{}", index == view.finding ? ">" : "",
                              finding.held_before  ? "earlier"
                              : finding.unix_start ? clock_text(*finding.unix_start)
                                                   : duration_text(finding.start),
                              (finding.held_before ? ">"
                               : finding.estimated ? "~"
                                                   : "") +
                                  duration_text(finding.length()),
                              finding.ongoing ? "NOW " : "", title_of(finding), finding.thread.pid,
                              finding.culprit ? ": " + short_frame_text(finding.culprit->frame) : "") +
                      request_clause(finding),
                  view.columns);
    page.line(finding.ongoing ? Tone::bad : Tone::warning, text);
  }
}

}  // namespace

std::string overview_screen(const Meter& meter, const RecentSamples& samples,
                            const std::vector<Finding>& findings, const View& view) {
  Page page{{.colour = true}};
  const Status& status = meter.status();
  const auto& loops = meter.loops();
  page.line(Tone::strong,
            fmt::format("loopscope top: {} in {} {}, for {}{}", counted(loops.size(), "loop"),
                        status.processes.size(), status.processes.size() == 1 ? "process" : "processes",
                        duration_text(status.now), losses_clause(status.losses)));
  const std::size_t spare = std::max(view.rows, fixed_rows + 2) - fixed_rows;
  const std::size_t loop_rows = std::clamp<std::size_t>(loops.size(), 1, spare / 2);
  std::size_t free_rows = spare - loop_rows;
  if (loops.empty()) {
    page.line("Waiting for an event loop to start");
  } else {
    write_loop_rows(page, meter, view, loop_rows);
    page.line();
    const auto& [thread, loop] =
        *std::next(loops.begin(), static_cast<long>(std::min(view.loop, loops.size() - 1)));
    write_loop_part(page, meter, loop, view.columns);
    const std::size_t finding_rows = std::clamp<std::size_t>(findings.size(), 1, (free_rows + 2) / 3);
    free_rows -= write_recent_profile(page, samples.profile_of(thread), loop.now.totals.runtime,
                                      free_rows - finding_rows, view.columns);
  }
  page.line();
  write_findings(page, findings, view, free_rows);
  return page.text;
}

std::string finding_screen(const Finding& finding, std::size_t columns) {
  Page page{.style = {.colour = true}, .widest = columns};
  write_fault(page, {&finding, 1}, {});
  page.line();
  page.line(Tone::faint, finding.stack().empty() ? "  It has no stack" : "  Stack");
  write_stack(page, finding.stack(), finding.stack().size());
  return page.text;
}

std::string interval_line(const Meter& meter, const RecentSamples& samples) {
  const Status& status = meter.status();
  std::string text = stamp_text(status.unix_time, status.now) + ' ';
  const auto worst = std::ranges::max_element(meter.loops(), {}, [](const auto& entry) {
    return std::pair(entry.second.delays.back(), entry.second.utilization);
  });
  if (worst == meter.loops().end()) return text + "no loop" + losses_clause(status.losses) + "\n";
  const auto& [thread, loop] = *worst;
  text += fmt::format("{} {}{}: {} busy, delay {}", thread.tid == thread.pid ? "pid" : "tid", thread.tid,
                      quoted_name(loop.now.totals.thread_name), busy_text(loop), delay_text(loop));
  if (meter.loops().size() > 1) text += fmt::format(" (the worst of {} loops)", meter.loops().size());
  if (const std::string depths = depths_text(loop.now); !depths.empty()) text += "; " + depths;
  if (const auto pool = std::ranges::find(status.pools, thread.pid, &PoolStatus::pid);
      pool != status.pools.end())
    text += "; pool " + pool_text(*pool);
  if (const ProfileReport profile = samples.profile_of(thread); is_worth_showing(profile)) {
    const FunctionTime& most = *std::ranges::max_element(profile.functions, {}, [](const FunctionTime& each) {
      return std::pair(each.own, each.function.owner == Frame::Owner::user);
    });
    text += fmt::format("; {} in {}", share_text(profile.share_of(most.own)),
                        function_text(most.function, most.hot_line));
    if (const std::string routes = routes_line(profile); !routes.empty())
      text += "; " + shortened(routes, 2 * Page::columns);
  }
  for (const Fault& fault : faults_in(status.ongoing)) text += "; NOW " + brief_text(fault);
  return printable(text) + losses_clause(status.losses) + "\n";
}

}  // namespace loopscope::exporters
