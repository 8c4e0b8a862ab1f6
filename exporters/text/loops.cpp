// One loop's phases and queues in full, and a line for each of a few others.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "exporters/text/sections.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

constexpr std::size_t most_other_loops = 4;
constexpr std::size_t longest_loop_name = 16;
constexpr long bar_columns = 13;
constexpr std::string_view unmeasured = "-";

struct Row {
  std::string_view name;
  std::string count{unmeasured}, total, share, bar;
  std::string p50{unmeasured}, p99{unmeasured}, max{unmeasured};

  std::string text() const {
    return fmt::format("{:<16} {:>8} {:>8} {:>5} {:<{}} {:>7} {:>8} {:>8}", name, count, total, share, bar,
                       bar_columns, p50, p99, max);
  }
};

Row row_of(std::string_view name, const std::optional<Distribution>& values, const LoopReport& loop) {
  if (!values || values->count == 0) return {.name = name};
  const std::string mark = lower_bound_mark(loop.timed(), loop.observed);
  return {.name = name,
          .count = mark + count_text(values->count),
          .p50 = duration_text(values->p50),
          .p99 = duration_text(values->p99),
          .max = (values->max > Duration::zero() ? mark : "") + duration_text(values->max)};
}

/// The names of these two say little by themselves.
std::string_view phase_label(Phase phase) {
  return phase == Phase::poll        ? "poll (I/O)"
         : phase == Phase::poll_wait ? "poll_wait (idle)"
                                     : name_of(phase);
}

std::vector<Row> phase_rows(const LoopReport& loop) {
  std::vector<Row> rows;
  for (std::size_t index = 0; index < phase_names.size(); ++index) {
    const PhaseReport& phase = loop.phases[index];
    if (!phase.total || *phase.total == Duration::zero()) continue;
    const double share = static_cast<double>(phase.total->count()) /
                         static_cast<double>(std::max(loop.observed, *phase.total).count());
    Row& row = rows.emplace_back(row_of(phase_label(static_cast<Phase>(index)), phase.visits, loop));
    row.total = (loop.estimated ? "~" : "") + duration_text(*phase.total);
    row.share = marked_share_text(share, loop.estimated);
    row.bar = bar(share, bar_columns);
  }
  return rows;
}

void write_table(Page& page, const LoopReport& loop) {
  std::vector<Row> rows = phase_rows(loop);
  for (const auto& [name, values] : latencies_of(loop)) rows.push_back(row_of(name, values, loop));
  if (loop.delay_p99 > Duration::zero())
    rows.push_back(
        {.name = "loop delay", .p99 = (loop.estimated ? "~" : "") + duration_text(*loop.delay_p99)});
  if (rows.empty()) return;
  page.line(Tone::faint, Row{"phase", "count", "total", "share", "", "p50", "p99", "max"}.text());
  for (const Row& row : rows) page.line(row.text());
  page.paragraph("", Tone::faint, lower_bound_note(loop.timed(), loop.observed), Tone::faint);
}

void write_queues(Page& page, const LoopReport& loop) {
  std::vector<std::string> peaks;
  bool measured = false;
  for (std::size_t index = 0; index < queue_names.size(); ++index) {
    const auto& queue = loop.queues[index];
    measured = measured || queue;
    if (queue && queue->max > 0)
      peaks.push_back(fmt::format("{} {}", queue_names[index], count_text(queue->max)));
  }
  if (!measured) return;
  page.paragraph("queue peaks      ", Tone::faint,
                 peaks.empty() ? "all empty" : fmt::to_string(fmt::join(peaks, ", ")));
}

void write_heading(Page& page, const LoopReport& loop, const Report& report) {
  const std::string title = loop_title(loop.thread, loop.name, loop.thread_name);
  const std::string load = load_of(loop);
  const auto process = std::ranges::find(report.processes, loop.thread.pid, &ProcessReport::pid);
  std::string command;
  if (process != report.processes.end() && !process->command.empty()) {
    constexpr std::size_t shortest_command = 12;
    const std::size_t taken = columns_of(fmt::format("{} (): {}", title, load));
    const std::size_t room = std::max(Page::columns, taken + shortest_command) - taken;
    command = fmt::format(" ({})", shortened(process->command, room));
  }
  page.paragraph("", Tone::strong, fmt::format("{}{}: {}", title, command, load), Tone::strong);
}

}  // namespace

std::string load_of(const LoopReport& loop) {
  std::string text = duration_text(loop.observed);
  if (loop.utilization)
    text += fmt::format(", {} busy", marked_share_text(*loop.utilization, loop.estimated));
  if (loop.iterations) text += ", " + counted(*loop.iterations, "iteration");
  return text;
}

std::vector<const LoopReport*> loops_by_interest(const Report& report, const Ranking& faults) {
  std::map<ThreadId, std::size_t> ranks;
  for (const Fault& fault : faults) ranks.try_emplace(fault.worst->thread, ranks.size());
  std::vector<const LoopReport*> loops;
  loops.reserve(report.loops.size());
  for (const LoopReport& loop : report.loops) loops.push_back(&loop);
  std::ranges::stable_sort(loops, {}, [&](const LoopReport* loop) {
    const auto rank = ranks.find(loop->thread);
    return std::pair(rank == ranks.end() ? ranks.size() : rank->second, loop->waiting - loop->observed);
  });
  return loops;
}

std::vector<std::pair<std::string_view, Distribution>> latencies_of(const LoopReport& loop) {
  std::vector<std::pair<std::string_view, Distribution>> latencies;
  for (const auto& [name, values] : {std::pair{"iteration busy", loop.iteration_busy},
                                     {"timer delay", loop.timer_delay},
                                     {"callbacks", loop.callbacks},
                                     {"tick drains", loop.drains}}) {
    if (values && values->count > 0) latencies.emplace_back(name, *values);
  }
  return latencies;
}

std::string bar(double share, long columns) {
  constexpr std::array<std::string_view, 8> eighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const long length = std::lround(std::clamp(share, 0.0, 1.0) * static_cast<double>(columns) * 8);
  std::string text;
  for (long column = 0; column < length / 8; ++column) text += "█";
  return text.append(eighths.at(length % 8));
}

std::string loop_title(ThreadId thread, std::string_view name, std::string_view thread_name) {
  const std::string kind = name.empty() ? "loop" : shortened(name, longest_loop_name) + " loop";
  if (thread.tid == thread.pid) return fmt::format("{} of pid {}", kind, thread.pid);
  return fmt::format("{} {}{} of pid {}", kind, thread.tid, quoted_name(thread_name), thread.pid);
}

std::string loop_title(ThreadId thread, const Report& report) {
  const auto loop = std::ranges::find(report.loops, thread, &LoopReport::thread);
  return loop == report.loops.end() ? loop_title(thread, "", "")
                                    : loop_title(thread, loop->name, loop->thread_name);
}

std::string lower_bound_mark(Duration timed, Duration whole) {
  // Probes go in a moment after tracing begins.
  constexpr double nearly_all = 0.95;
  return timed > Duration::zero() && timed < nearly_all * whole ? "≥" : "";
}

std::string lower_bound_note(Duration timed, Duration whole) {
  if (lower_bound_mark(timed, whole).empty()) return "";
  return fmt::format("≥: counted and timed for only {} of {}. The rest was sampled.", duration_text(timed),
                     duration_text(whole));
}

void write_loops(Page& page, const Report& report, const Ranking& faults) {
  const auto loops = loops_by_interest(report, faults);
  if (loops.empty()) return;
  page.line();
  write_heading(page, *loops.front(), report);
  write_table(page, *loops.front());
  write_queues(page, *loops.front());
  write_profile(page, *loops.front());

  const std::size_t shown = std::min(loops.size(), 1 + most_other_loops);
  if (shown > 1) page.line();
  for (std::size_t index = 1; index < shown; ++index) write_heading(page, *loops[index], report);
  if (shown < loops.size())
    page.line(fmt::format("The JSON report has {}.", counted(loops.size() - shown, "more loop")));
}

}  // namespace loopscope::exporters
