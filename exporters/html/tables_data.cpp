// The page's tables. A cell is its text, or a share to draw as a bar.
#include <algorithm>

#include "exporters/html/data.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::exporters::html {
namespace {

using namespace trace;

using Cells = std::vector<std::string>;

constexpr std::size_t cell_columns = 200;
constexpr std::size_t most_table_rows = 50;
constexpr std::size_t most_function_rows = 15;

std::string cell(std::string_view text) { return literal(text, cell_columns); }

/// `mark` is a lower_bound_mark.
void add_spread(Cells& row, const std::optional<Distribution>& values, const std::string& mark) {
  const Distribution known = values.value_or(Distribution{});
  for (const std::string& figure :
       {duration_text(known.p50), duration_text(known.p99), mark + duration_text(known.max)})
    row.push_back(cell(known.count > 0 ? figure : "-"));
}

std::string table(std::initializer_list<std::string_view> heads, std::vector<std::string> rows) {
  if (rows.size() > most_table_rows) {
    const std::string rest = fmt::format("and {} more", count_text(rows.size() - most_table_rows));
    rows.resize(most_table_rows);
    rows.push_back(list_of({cell(rest)}));
  }
  return fmt::format(R"({{"heads":{},"rows":{}}})", list_of(heads, cell), list_of(rows));
}

std::string section(std::string_view title, std::string_view subtitle, const std::vector<std::string>& tables,
                    std::string_view hint = "") {
  return fmt::format(R"({{"title":{},"subtitle":{},"tables":{},"hint":{}}})", cell(title), cell(subtitle),
                     list_of(tables), cell(hint));
}

std::string phase_table(const LoopReport& loop) {
  const std::string mark = lower_bound_mark(loop.timed(), loop.observed);
  std::vector<std::string> rows;
  for (std::size_t index = 0; index < phase_names.size(); ++index) {
    const PhaseReport& phase = loop.phases[index];
    if (!phase.total || *phase.total == Duration::zero()) continue;
    const double share = std::chrono::duration<double>(*phase.total) / std::max(loop.observed, *phase.total);
    Cells row{cell(phase_names[index]), cell(phase.visits ? mark + count_text(phase.visits->count) : "-"),
              cell((loop.estimated ? "~" : "") + duration_text(*phase.total)),
              cell(marked_share_text(share, loop.estimated)), fmt::format("{:.3f}", share)};
    add_spread(row, phase.visits, mark);
    rows.push_back(list_of(row));
  }
  return table({"phase", "count", "total", "share", "", "p50", "p99", "max"}, rows);
}

std::string latency_table(const LoopReport& loop) {
  const std::string mark = lower_bound_mark(loop.timed(), loop.observed);
  std::vector<std::string> rows;
  for (const auto& [name, values] : latencies_of(loop)) {
    Cells row{cell(name), cell(mark + count_text(values.count))};
    add_spread(row, values, mark);
    rows.push_back(list_of(row));
  }
  return table({"latency", "count", "p50", "p99", "max"}, rows);
}

std::string queue_table(const LoopReport& loop) {
  std::vector<std::string> rows;
  for (std::size_t index = 0; index < queue_names.size(); ++index) {
    const auto& queue = loop.queues[index];
    if (!queue || queue->max == 0) continue;
    rows.push_back(list_of(
        {cell(queue_names[index]), cell(count_text(queue->max)), cell(duration_text(queue->max_at))}));
  }
  return table({"queue", "peak", "at"}, rows);
}

/// Gives `part` as a time, a share and a bar.
Cells share_cells(std::string_view name, Duration part, const ProfileReport& profile) {
  const double share = profile.share_of(part);
  return {cell(name), cell(duration_text(part)), cell(share_text(share)), fmt::format("{:.3f}", share)};
}

std::string profile_row(std::string_view name, Duration part, Duration total, const ProfileReport& profile) {
  Cells row = share_cells(name, part, profile);
  row.push_back(cell(duration_text(total)));
  return list_of(row);
}

std::vector<std::string> function_rows(const ProfileReport& profile, std::vector<FunctionTime> functions,
                                       Duration FunctionTime::*time) {
  std::erase_if(functions, [&](const FunctionTime& each) { return each.*time == Duration::zero(); });
  std::ranges::stable_sort(functions, std::greater{}, time);
  functions.resize(std::min(functions.size(), most_function_rows));
  std::vector<std::string> rows;
  rows.reserve(functions.size());
  for (const FunctionTime& each : functions)
    rows.push_back(profile_row(short_frame_text(each.function), each.*time, each.total, profile));
  return rows;
}

std::string own_code_table(const ProfileReport& profile) {
  std::vector<FunctionTime> functions = profile.functions;
  std::erase_if(functions,
                [](const FunctionTime& each) { return each.function.owner != Frame::Owner::user; });
  return table({"heaviest in your code", "own", "share", "", "total"},
               function_rows(profile, std::move(functions), &FunctionTime::own));
}

std::string function_table(const ProfileReport& profile) {
  return table({"heaviest functions", "self", "share", "", "total"},
               function_rows(profile, profile.functions, &FunctionTime::self));
}

std::string package_table(const ProfileReport& profile) {
  std::vector<std::string> rows;
  for (const PackageTime& package : profile.packages) {
    if (rows.size() == most_function_rows) break;
    const std::string_view unnamed = package.owner == Frame::Owner::user ? "(your code)" : "(runtime)";
    rows.push_back(
        profile_row(package.name.empty() ? unnamed : package.name, package.self, package.total, profile));
  }
  return table({"heaviest packages", "self", "share", "", "total"}, rows);
}

std::string route_table(const ProfileReport& profile) {
  std::vector<std::string> rows;
  for (const auto& [time, name] : request_rows(profile, most_function_rows))
    rows.push_back(list_of(share_cells(name, time, profile)));
  return table({"heaviest requests", "total", "share", ""}, rows);
}

std::string profile_section(const std::string& loop, const ProfileReport& profile) {
  return section(
      "profile of " + loop,
      fmt::format("{}, which stand for {}", counted(profile.samples, "sample"),
                  duration_text(profile.sampled)),
      {own_code_table(profile), route_table(profile), package_table(profile), function_table(profile)},
      "Self time includes the runtime's native code. Own time also includes the packages and the "
      "runtime's modules that a function calls, and total time everything that it calls.");
}

std::string work_table(const PoolReport& pool) {
  const std::string mark = lower_bound_mark(pool.timed, pool.timed + pool.untimed);
  std::vector<std::string> rows;
  for (const auto& [kind, work] : kinds_by_interest(pool)) {
    Cells row{cell(job_kind_text(kind)), cell(mark + count_text(work.jobs_seen())),
              cell(count_text(work.cancelled))};
    for (const Distribution& values : {work.wait, work.run, work.delivery}) add_spread(row, values, mark);
    rows.push_back(list_of(row));
  }
  return table({"work", "count", "cancelled", "wait p50", "p99", "max", "run p50", "p99", "max",
                "delivery p50", "p99", "max"},
               rows);
}

std::string process_table(const Report& report) {
  std::vector<std::string> rows;
  rows.reserve(report.processes.size());
  for (const ProcessReport& process : report.processes) {
    rows.push_back(list_of({cell(process.command), cell(fmt::to_string(process.pid)),
                            cell(process.runtime + " " + process.version), cell(name_of(process.detail))}));
  }
  return table({"command", "pid", "runtime", "detail"}, rows);
}

}  // namespace

std::string tables_data(const Report& report, const Ranking& faults) {
  const auto loops = loops_by_interest(report, faults);
  const auto pools = pools_by_interest(report);
  const std::string processes = section("processes", "", {process_table(report)});
  std::vector<std::string> sections;
  std::size_t bytes = processes.size();
  std::size_t left_out = 0;
  const auto add = [&](const auto& make_section) {
    std::string json = left_out == 0 ? make_section() : "";
    bytes += json.size();
    if (left_out > 0 || bytes > tables_budget) {
      ++left_out;
    } else {
      sections.push_back(std::move(json));
    }
  };
  for (std::size_t index = 0; index < std::max(loops.size(), pools.size()); ++index) {
    if (const LoopReport* loop = index < loops.size() ? loops[index] : nullptr) {
      add([&] {
        return section(loop_title(loop->thread, report), load_of(*loop),
                       {phase_table(*loop), latency_table(*loop), queue_table(*loop)},
                       lower_bound_note(loop->timed(), loop->observed));
      });
      if (loop->profile && loop->profile->samples > 0)
        add([&] { return profile_section(loop_title(loop->thread, report), *loop->profile); });
    }
    if (const PoolReport* pool = index < pools.size() ? pools[index] : nullptr)
      add([&] {
        return section(fmt::format("pool of pid {}", pool->pid), load_of(*pool), {work_table(*pool)},
                       pool->work.empty() ? "" : lower_bound_note(pool->timed, pool->timed + pool->untimed));
      });
  }
  sections.push_back(processes);
  return fmt::format(R"({{"leftOut":{},"sections":{}}})", left_out, list_of(sections));
}

}  // namespace loopscope::exporters::html
