// The busiest thread pool by kind of work, and a line for each of a few others.
#include <fmt/format.h>

#include <algorithm>

#include "exporters/text/sections.hpp"
#include "trace/analysis/state/context.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

constexpr std::size_t most_pools = 3;
constexpr std::size_t most_kinds = 4;
constexpr std::size_t kind_columns = 17;

using Cells = std::array<std::string, 3>;

std::string row(std::string_view kind, std::string_view count, const Cells& wait, const Cells& run) {
  return fmt::format("{:<{}} {:>8} {:>8} {:>8}", kind, kind_columns, count, fmt::join(wait, " "),
                     fmt::join(run, " "));
}

Cells cells_of(const Distribution& values, const std::string& mark) {
  if (values.count == 0) return {"-", "-", "-"};
  return {duration_text(values.p50), duration_text(values.p99), mark + duration_text(values.max)};
}

void write_work(Page& page, const PoolReport& pool) {
  if (pool.work.empty()) return;
  const auto kinds = kinds_by_interest(pool);
  const std::string mark = lower_bound_mark(pool.timed, pool.timed + pool.untimed);
  page.line(Tone::faint, row("work", "count", {"wait p50", "p99", "max"}, {"run p50", "p99", "max"}));
  const std::size_t shown = std::min(kinds.size(), most_kinds);
  for (std::size_t index = 0; index < shown; ++index) {
    const auto& [kind, work] = kinds[index];
    page.line(row(shortened(job_kind_text(kind), kind_columns), mark + count_text(work.jobs_seen()),
                  cells_of(work.wait, mark), cells_of(work.run, mark)));
  }
  if (shown < kinds.size())
    page.line(fmt::format("The JSON report has {}.", counted(kinds.size() - shown, "more kind")));
  page.paragraph("", Tone::faint, lower_bound_note(pool.timed, pool.timed + pool.untimed), Tone::faint);
}

}  // namespace

std::string load_of(const PoolReport& pool) {
  std::string text =
      fmt::format("up to {}{} busy", pool.max_busy, pool.size ? " of " + counted(*pool.size, "thread") : "");
  if (pool.max_queue_depth > 0) text += fmt::format(", up to {} queued", count_text(pool.max_queue_depth));
  if (pool.saturated <= Duration::zero()) return text + ", never saturated";
  const double share = Seconds(pool.saturated) / std::max(pool.timed + pool.untimed, pool.saturated);
  return fmt::format("{}, saturated {} of the time", text, marked_share_text(share, pool.estimated));
}

std::vector<const PoolReport*> pools_by_interest(const Report& report) {
  std::vector<const PoolReport*> pools;
  for (const PoolReport& pool : report.pools) {
    if (pool.max_busy > 0 || pool.max_queue_depth > 0 || !pool.work.empty()) pools.push_back(&pool);
  }
  std::ranges::stable_sort(pools, std::greater{},
                           [](const PoolReport* pool) { return std::pair(pool->saturated, pool->max_busy); });
  return pools;
}

std::vector<std::pair<std::string_view, WorkReport>> kinds_by_interest(const PoolReport& pool) {
  std::vector<std::pair<std::string_view, WorkReport>> kinds(pool.work.begin(), pool.work.end());
  std::ranges::stable_sort(kinds, std::greater{}, [](const auto& kind) {
    return bounded(kind.second.wait.total) + bounded(kind.second.run.total);
  });
  return kinds;
}

void write_pools(Page& page, const Report& report) {
  const auto pools = pools_by_interest(report);
  if (pools.empty()) return;
  page.line();
  const std::size_t shown = std::min(pools.size(), most_pools);
  for (std::size_t index = 0; index < shown; ++index) {
    page.paragraph("", Tone::strong,
                   fmt::format("pool of pid {}: {}", pools[index]->pid, load_of(*pools[index])),
                   Tone::strong);
    if (index == 0) write_work(page, *pools[index]);
  }
  if (shown < pools.size())
    page.line(fmt::format("The JSON report has {}.", counted(pools.size() - shown, "more pool")));
}

}  // namespace loopscope::exporters
