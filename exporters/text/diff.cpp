#include "exporters/text/diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "exporters/text/profile_changes.hpp"
#include "exporters/text/report.hpp"
#include "exporters/text/sections.hpp"
#include "trace/analysis/state/context.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;
using Figure = std::optional<double>;

enum class Unit { share, time, rate };

/// Two runs of one program differ by this much anyway.
constexpr double noise_ratio = 1.25;
constexpr std::array<double, 3> noise_floors{0.02, 0.0005, 1};

double seconds(Duration duration) { return Seconds(duration).count(); }

std::string figure_text(Figure value, Unit unit) {
  if (!value) return "-";
  if (unit == Unit::share) return share_text(*value);
  if (unit == Unit::time) return duration_text(std::chrono::duration_cast<Duration>(Seconds(*value)));
  constexpr double whole_from = 100;
  return (*value < whole_from ? fmt::format("{:.3g}", *value) : count_text(std::llround(*value))) + "/s";
}

std::string change_text(Figure before, Figure after, Unit unit) {
  if (!before || !after) return "";
  const auto [low, high] = std::minmax(*before, *after);
  if (high - low < noise_floors.at(static_cast<std::size_t>(unit)) || high < low * noise_ratio) return "";
  if (unit == Unit::share) return fmt::format("{:+.0f} points", (*after - *before) * 100);
  if (low <= 0) return *after > *before ? "new" : "gone";
  return fmt::format("{:.1f}x {}", high / low, *after > *before ? "up" : "down");
}

Figure worst(Figure so_far, const std::optional<Distribution>& values, Duration Distribution::*figure) {
  if (!values || values->count == 0) return so_far;
  return std::max(so_far.value_or(0), seconds((*values).*figure));
}

/// Ids differ from run to run, so all loops of one name count as one.
struct Loops {
  const Report& report;
  std::string_view name;

  Figure per_second(const std::function<Figure(const LoopReport&)>& amount) const {
    double sum = 0, observed = 0;
    for (const LoopReport& loop : report.loops) {
      const Figure value = loop.name == name ? amount(loop) : std::nullopt;
      sum += value.value_or(0);
      observed += value ? seconds(loop.observed) : 0;
    }
    return observed > 0 ? Figure(sum / observed) : std::nullopt;
  }
  Figure highest(const std::function<std::optional<Distribution>(const LoopReport&)>& values,
                 Duration Distribution::*figure) const {
    Figure result;
    for (const LoopReport& loop : report.loops) {
      if (loop.name == name) result = worst(result, values(loop), figure);
    }
    return result;
  }
};

class Comparison {
 public:
  Comparison(Page& page, const Report& before, const Report& after)
      : page_(page), before_(before), after_(after) {}

  void write_loops(const std::string& name) {
    heading(shortened(name, label_columns - 6) + " loops");
    const auto rate = [&](std::string_view label, Unit unit,
                          const std::function<Figure(const LoopReport&)>& amount) {
      row(label, unit, [&](const Report& report) { return Loops{report, name}.per_second(amount); });
    };
    const auto time = [&](const std::string& label, const auto& values, Duration Distribution::*figure) {
      row(label, Unit::time, [&](const Report& report) {
        return Loops{report, name}.highest(values, figure);
      });
    };
    rate("busy", Unit::share, [](const LoopReport& loop) { return seconds(loop.observed - loop.waiting); });
    rate("iterations", Unit::rate, [](const LoopReport& loop) { return loop.iterations; });
    for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
      if (!is_worth_showing(name, phase)) continue;
      rate(fmt::format("{} share", phase_names[phase]), Unit::share, [&](const LoopReport& loop) {
        const auto total = loop.phases[phase].total;
        return total ? Figure(seconds(*total)) : std::nullopt;
      });
      time(
          fmt::format("{} p99", phase_names[phase]),
          [&](const LoopReport& loop) { return loop.phases[phase].visits; }, &Distribution::p99);
    }
    for (const auto& [label, values] : {std::pair{"iteration busy", &LoopReport::iteration_busy},
                                        {"timer delay", &LoopReport::timer_delay}}) {
      time(fmt::format("{} p50", label), std::mem_fn(values), &Distribution::p50);
      time(fmt::format("{} p99", label), std::mem_fn(values), &Distribution::p99);
    }
    time(
        "loop delay p99",
        [](const LoopReport& loop) {
          return Distribution{.count = loop.delay_p99 ? 1U : 0U, .p99 = loop.delay_p99.value_or(Duration())};
        },
        &Distribution::p99);
  }

  void write_functions(const std::vector<FunctionChange>& changes) {
    constexpr std::size_t most_rows = 8;
    constexpr double least_share = 0.01;
    std::size_t rows = 0;
    for (const FunctionChange& change : changes) {
      if (std::max(change.before, change.after) < least_share || rows == most_rows) continue;
      if (rows++ == 0) heading("functions, by own time");
      row(shortened(function_text(change.function, change.hot_line, label_columns - 2), label_columns - 2),
          Unit::share, change.before, change.after, change.is_significant);
    }
  }

  void write_routes(const std::vector<RouteChange>& changes) {
    constexpr std::size_t most_rows = 8;
    if (!changes.empty()) heading("requests, by loop time");
    for (const RouteChange& change : std::span(changes).first(std::min(changes.size(), most_rows)))
      row(shortened(change.name, label_columns - 2), Unit::share, change.before, change.after,
          change.is_significant);
  }

  void write_work(const std::string& kind) {
    const auto each_pool =
        [&](const std::function<Figure(Figure, const WorkReport&, const PoolReport&)>& fold) {
          return [&kind, fold](const Report& report) {
            Figure result;
            for (const PoolReport& pool : report.pools) {
              if (const auto work = pool.work.find(kind); work != pool.work.end())
                result = fold(result, work->second, pool);
            }
            return result;
          };
        };
    heading("pool: " + shortened(job_kind_text(kind), label_columns - 6));
    row("jobs", Unit::rate, each_pool([](Figure sum, const WorkReport& work, const PoolReport& pool) {
          return sum.value_or(0) +
                 static_cast<double>(work.count) / seconds(std::max(pool.timed, Duration(1)));
        }));
    for (const auto& [label, values] :
         {std::pair{"wait p99", &WorkReport::wait}, {"run p99", &WorkReport::run}}) {
      row(label, Unit::time,
          each_pool([member = values](Figure so_far, const WorkReport& work, const PoolReport&) {
            return worst(so_far, work.*member, &Distribution::p99);
          }));
    }
  }

 private:
  static constexpr std::size_t label_columns = 44;
  static constexpr std::string_view columns = "{:<44} {:>10} {:>10}  {}";

  /// Start-up happens once, so its share says only how long the run was.
  bool is_worth_showing(std::string_view name, std::size_t phase) const {
    if (Phase(phase) == Phase::startup || Phase(phase) == Phase::poll_wait) return false;
    const auto share = [&](const Report& report) {
      return Loops{report, name}.per_second(
          [&](const LoopReport& loop) { return seconds(loop.phases[phase].total.value_or(Duration())); });
    };
    constexpr double least_share = 0.005;
    return std::max(share(before_), share(after_)) >= least_share;
  }

  void heading(const std::string& title) {
    page_.line();
    page_.line(Tone::faint, fmt::format(columns, title, "before", "after", "change"));
  }

  void row(std::string_view label, Unit unit, const std::function<Figure(const Report&)>& figure) {
    row(label, unit, figure(before_), figure(after_), true);
  }

  void row(std::string_view label, Unit unit, Figure before, Figure after, bool may_show_change) {
    if (!before && !after) return;
    const std::string change = may_show_change ? change_text(before, after, unit) : "";
    std::string text = fmt::format(columns, fmt::format("  {}", label), figure_text(before, unit),
                                   figure_text(after, unit), change);
    text.erase(text.find_last_not_of(' ') + 1);
    page_.line(change.empty() ? text
                              : page_.style.paint(unit == Unit::rate ? Tone::strong
                                                  : after > before   ? Tone::bad
                                                                     : Tone::good,
                                                  text));
  }

  Page& page_;
  const Report& before_;
  const Report& after_;
};

struct Tally {
  std::uint64_t count = 0;
  double share = 0;  ///< of the run's time
  std::string title;
  bool is_overload = false;
};

/// One of the opening lines.
struct Headline {
  double size = 0;  ///< of the change, as a share of the run's time
  std::string_view label;
  Tone tone = Tone::warning;
  std::string text;
};

/// One that was made with --no-requests, or by an older release, knows none.
bool knows_routes(const Report& report) {
  return std::ranges::any_of(report.findings, [](const Finding& each) { return route_of(each).has_value(); });
}

std::map<std::string, Tally> tally_faults(const Report& report, bool by_route) {
  std::map<std::string, Tally> tallies;
  for (const Fault& fault : faults_in(report.findings)) {
    const Finding& finding = *fault.worst;
    std::string key = is_slow_start(finding) ? "slow start" : std::string(title_of(finding));
    std::string title = key;
    if (finding.culprit && traits_of(finding.kind).known_by_culprit) {
      key += '\0' + identity_between_builds(finding.culprit->frame);
      title += ", " + short_frame_text(finding.culprit->frame);
    }
    if (const auto route = route_of(finding); by_route && route && traits_of(finding.kind).known_by_culprit) {
      key += '\0' + endpoint_text(*route);
      title += ", for " + shortened(endpoint_text(*route), Page::columns);
    }
    Tally& tally = tallies[key];
    tally = {
        tally.count + fault.count,
        std::min(tally.share + seconds(fault.covered) / seconds(std::max(report.duration, Duration(1))), 1.0),
        title, finding.load.has_value()};
  }
  return tallies;
}

void add_fault_headlines(std::vector<Headline>& lines, const Report& before, const Report& after) {
  const bool by_route = knows_routes(before) && knows_routes(after);
  auto old = tally_faults(before, by_route);
  const auto extent = [](const Tally& tally) {
    return fmt::format("{} of the time ({})", share_text(tally.share), counted(tally.count, "finding"));
  };
  // An overload comes and goes with the functions that make it, and those say more.
  const auto size = [](const Tally& tally, double was) {
    return tally.is_overload ? 0 : std::abs(tally.share - was);
  };
  for (const auto& [key, tally] : tally_faults(after, by_route)) {
    const auto earlier = old.extract(key);
    if (!earlier) {
      lines.push_back(
          {size(tally, 0), "NEW:    ", Tone::bad, fmt::format("{}: {}", tally.title, extent(tally))});
      continue;
    }
    const double was = earlier.mapped().share;
    const bool is_worse = tally.share > was * noise_ratio, is_better = was > tally.share * noise_ratio;
    lines.push_back({size(tally, was),
                     is_worse    ? "WORSE:  "
                     : is_better ? "BETTER: "
                                 : "STILL:  ",
                     is_worse ? Tone::bad : Tone::warning,
                     fmt::format("{}: {}; was {}", tally.title, extent(tally), extent(earlier.mapped()))});
  }
  // A fault may lie in what was not recorded.
  const bool is_whole = after.complete && !after.loops.empty();
  for (const auto& [key, tally] : old) {
    lines.push_back({size(tally, 0),
                     is_whole ? "GONE:   " : "UNSEEN: ", is_whole ? Tone::good : Tone::warning,
                     fmt::format("{}: was {}", tally.title, extent(tally))});
  }
}

/// The largest change, and those that come near it in the same direction. Changes in the other direction may
/// be no more than its effect.
void add_function_headlines(std::vector<Headline>& lines, const std::vector<FunctionChange>& changes) {
  constexpr std::size_t most_lines = 3;
  const auto is_rise = [](const FunctionChange& change) { return change.after > change.before; };
  for (const FunctionChange& change : std::span(changes).first(std::min(changes.size(), most_lines))) {
    const FunctionChange& largest = changes.front();
    const bool is_its_library = change.function.owner > largest.function.owner;
    if (!change.is_significant || is_rise(change) != is_rise(largest) || is_its_library ||
        2 * change.size() < largest.size())
      continue;
    lines.push_back(
        {change.size(), is_rise(change) ? "MORE:   " : "LESS:   ", is_rise(change) ? Tone::bad : Tone::good,
         fmt::format("{}: {} of the time; was {}", function_text(change.function, change.hot_line),
                     share_text(change.after), share_text(change.before))});
  }
}

void write_headlines(Page& page, const Report& before, const Report& after,
                     const std::vector<FunctionChange>& changes) {
  std::vector<Headline> lines;
  add_fault_headlines(lines, before, after);
  add_function_headlines(lines, changes);
  std::ranges::stable_sort(lines, std::greater{}, &Headline::size);
  for (const Headline& line : lines) page.paragraph(line.label, line.tone, line.text);
  if (lines.empty()) {
    page.paragraph("SAME:   ", Tone::good,
                   changes.empty() ? "neither run has a finding"
                                   : "neither run has a finding, and no function's time has changed much");
  }
}

bool is_saturated(const Report& report) {
  return std::ranges::count(report.findings, FindingKind::loop_saturation, &Finding::kind) != 0;
}

void write_caveats(Page& page, std::string_view which, const Report& report) {
  const auto note = [&](std::string_view text) {
    page.paragraph("Note: ", Tone::warning, fmt::format("The recording {} {}.", which, text));
  };
  if (!report.complete) note("is cut short");
  if (report.loops.empty()) note("has no loop");
  if (report.sample_rate == 0) note("has no profile, so functions are not compared");
  for (const std::string& lost : report.losses.notes())
    page.paragraph("Note: ", Tone::warning, fmt::format("In the recording {}: {}", which, lost));
  if (std::ranges::any_of(report.loops, &LoopReport::estimated))
    note("was sampled, in whole or in part, so its shares are estimates");
}

}  // namespace

std::string text_diff(const Report& before, const Report& after, Style style) {
  Page page{style};
  const std::vector<FunctionChange> changes = function_changes(before, after);
  write_headlines(page, before, after, changes);
  page.paragraph(
      "Length: ", Tone::faint,
      fmt::format("{} before, {} after", duration_text(before.duration), duration_text(after.duration)));
  write_caveats(page, "before", before);
  write_caveats(page, "after", after);
  if (!changes.empty() && changes.front().is_significant && is_saturated(before) && is_saturated(after)) {
    page.paragraph(
        "Note: ", Tone::warning,
        "Both runs are saturated, so the time that one function gives up goes to the others, for more "
        "work done. A larger share need not mean slower code.");
  }
  if (before.stall_threshold != after.stall_threshold) {
    page.paragraph("Note: ", Tone::warning,
                   fmt::format("Findings start at {} before, and at {} after.",
                               duration_text(before.stall_threshold), duration_text(after.stall_threshold)));
  }
  std::set<std::string> names, kinds;
  for (const Report* report : {&before, &after}) {
    for (const LoopReport& loop : report->loops) names.insert(loop.name);
    for (const PoolReport& pool : report->pools) {
      for (const auto& [kind, work] : pool.work) kinds.insert(kind);
    }
  }
  Comparison comparison(page, before, after);
  comparison.write_functions(changes);
  comparison.write_routes(route_changes(before, after));
  for (const std::string& name : names) comparison.write_loops(name);
  for (const std::string& kind : kinds) comparison.write_work(kind);
  return page.text;
}

}  // namespace loopscope::exporters
