// The lanes of the page's timeline. Times are nanoseconds from the start of the recording.
#include <algorithm>
#include <cmath>
#include <set>
#include <span>
#include <utility>

#include "exporters/html/data.hpp"

namespace loopscope::exporters::html {
namespace {

using namespace trace;

constexpr std::size_t most_loop_lanes = 32;
constexpr std::size_t most_pool_lanes = 8;
constexpr std::size_t most_thread_lanes = 32;
constexpr std::size_t lane_title_columns = 100;
/// Sums are given as parts of a bin.
constexpr double parts_in_a_bin = 1000;

struct Shown {
  ThreadId id;
  std::string_view type;
  std::string title;
  std::string subtitle;
  std::uint32_t size = 0;  ///< of a pool
};

struct Choice {
  std::vector<Shown> lanes;
  std::size_t left_out = 0;
};

void add_pool(Choice& choice, const PoolReport& pool, const Overview& overview) {
  choice.lanes.push_back(
      {{pool.pid, 0}, "pool", fmt::format("pool of pid {}", pool.pid), load_of(pool), pool.size.value_or(0)});
  std::size_t threads = 0;
  for (const auto& [id, lane] : overview.lanes()) {
    if (id.pid != pool.pid || lane.kind != TrackKind::pool) continue;
    if (++threads > most_thread_lanes) {
      ++choice.left_out;
    } else {
      choice.lanes.push_back({id, "thread", fmt::format("thread {}", id.tid)});
    }
  }
}

/// The loops of most interest, each process's pool after its first loop.
Choice choose_lanes(const Overview& overview, const Report& report, const Ranking& faults) {
  Choice choice;
  auto pools = pools_by_interest(report);
  choice.left_out = pools.size() - std::min(pools.size(), most_pool_lanes);
  pools.resize(pools.size() - choice.left_out);
  std::set<ThreadId> taken;
  const auto take = [&](ThreadId id) { return overview.lanes().contains(id) && taken.insert(id).second; };
  std::size_t loops = 0;
  for (const LoopReport* loop : loops_by_interest(report, faults)) {
    if (loops == most_loop_lanes || !take(loop->thread)) {
      choice.left_out += taken.contains(loop->thread) ? 0 : 1;
      continue;
    }
    ++loops;
    choice.lanes.push_back({loop->thread, "loop", loop_title(loop->thread, report), load_of(*loop)});
    const auto pool = std::ranges::find(pools, loop->thread.pid, &PoolReport::pid);
    if (pool != pools.end() && take({(*pool)->pid, 0})) add_pool(choice, **pool, overview);
  }
  for (const PoolReport* pool : pools) {
    if (take({pool->pid, 0})) add_pool(choice, *pool, overview);
  }
  return choice;
}

std::string cell_text(double value) {
  constexpr double largest_exact = 1e9;
  const bool is_count = value == std::floor(value) && value < largest_exact;
  return is_count ? fmt::to_string(static_cast<std::uint32_t>(value)) : fmt::format("{:.3g}", value);
}

std::string bins_of(const Overview::Lane& lane, Duration bin_width) {
  const double part = static_cast<double>(bin_width.count()) / parts_in_a_bin;
  const auto series_data = [&](const auto& entry) {
    const Series& series = entry.second;
    const auto cell = [&](double value) {
      return cell_text(series.keeps_peaks ? value : std::round(value / part));
    };
    return fmt::format(R"({{"name":"{}","first":{},"cells":{}}})", entry.first, series.first,
                       list_of(series.cells, cell));
  };
  return fmt::format(R"({{"shares":{},"peaks":{}}})", list_of(lane.times, series_data),
                     list_of(lane.peaks, series_data));
}

std::string bins_within_budget(Overview& overview, const std::vector<Shown>& lanes) {
  for (;; overview.coarsen()) {
    std::size_t cells = 0;
    for (const Shown& lane : lanes) cells += overview.lanes().at(lane.id).cells();
    if (2 * cells > bins_budget) continue;
    std::string json = list_of(lanes, [&](const Shown& lane) {
      return bins_of(overview.lanes().at(lane.id), overview.bin_width());
    });
    if (json.size() <= bins_budget) return json;
  }
}

/// For each lane, four numbers a span: the time since the last began, its length, its label and its wait.
std::string spans_of(const Overview& overview, const std::vector<Shown>& lanes) {
  std::vector<Overview::Span> spans = overview.spans();
  std::ranges::sort(spans, {}, [](const Overview::Span& span) { return std::pair(span.track, span.begin); });
  std::map<std::pair<SliceKind, std::uint32_t>, std::size_t> label_numbers;
  std::vector<std::string> labels;
  const auto label_of = [&](const Overview::Span& span) {
    const auto [entry, is_new] = label_numbers.try_emplace({span.kind, span.name}, labels.size());
    if (is_new) {
      labels.push_back(fmt::format(R"({{"kind":"{}","name":{}}})", name_of(span.kind),
                                   literal(overview.names()[span.name], lane_title_columns)));
    }
    return entry->second;
  };
  const std::string numbers = list_of(lanes, [&](const Shown& lane) {
    Time last{};
    const auto first = std::ranges::lower_bound(spans, lane.id, {}, &Overview::Span::track);
    const auto end = std::ranges::upper_bound(spans, lane.id, {}, &Overview::Span::track);
    return list_of(std::span(first, end), [&](const auto& span) {
      const Duration step = span.begin - std::exchange(last, span.begin);
      return fmt::format("{},{},{},{}", step.count(), span.length.count(), label_of(span),
                         span.waited ? span.waited->count() : -1);
    });
  });
  return fmt::format(R"("labels":{},"spans":{})", list_of(labels), numbers);
}

std::string spans_within_budget(Overview& overview, const std::vector<Shown>& lanes) {
  for (;; overview.limit_spans(overview.spans().size() * 3 / 4)) {
    std::string json = spans_of(overview, lanes);
    if (json.size() <= spans_budget) return json;
  }
}

std::string lane_data(const Shown& lane) {
  return fmt::format(R"({{"type":"{}","pid":{},"tid":{},"size":{},"title":{},"subtitle":{}}})", lane.type,
                     lane.id.pid, lane.id.tid, lane.size, literal(lane.title, lane_title_columns),
                     literal(lane.subtitle, lane_title_columns));
}

}  // namespace

std::string timeline_data(Overview& overview, const Report& report, const Ranking& faults) {
  const Choice choice = choose_lanes(overview, report, faults);
  const std::string bins = bins_within_budget(overview, choice.lanes);
  const std::string spans = spans_within_budget(overview, choice.lanes);
  return fmt::format(
      R"({{"from":{},"to":{},"stall":{},"binWidth":{},"partsInABin":{},"longestLeftOut":{},"lanesLeftOut":{},)"
      R"("losses":{},"lanes":{},"bins":{},{}}})",
      overview.window().from.count(), overview.window().to.count(), report.stall_threshold.count(),
      overview.bin_width().count(), parts_in_a_bin, overview.longest_left_out().count(), choice.left_out,
      list_of(overview.losses(), [](Time time) { return fmt::to_string(time.count()); }),
      list_of(choice.lanes, lane_data), bins, spans);
}

}  // namespace loopscope::exporters::html
