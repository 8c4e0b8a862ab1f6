#include "tests/capture/agreement.hpp"

#include <fmt/core.h>

#include <regex>

#include "exporters/text/report.hpp"
#include "exporters/text/sections.hpp"

namespace loopscope::testing_support {
namespace {

using namespace std::chrono_literals;
using namespace trace;

/// Such as "1.25 ms", with what qualifies it.
const std::string time_pattern = R"((at least |about |~|≥)?([\d.]+ (?:ns|µs|ms|s)\b|\d+m\d+s))";

std::vector<std::string> groups_in(const std::string& text, const std::string& pattern) {
  std::smatch match;
  if (!std::regex_search(text, match, std::regex(pattern))) return {};
  return {match.begin() + 1, match.end()};
}

double number_in(std::string text) {
  std::erase_if(text,
                [](char letter) { return letter == ',' || letter == '~' || letter == '<' || letter == '>'; });
  return std::stod(text);
}

double seconds_in(const std::string& time) {
  const std::map<std::string, double> units{{"ns", 1e-9}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  if (time.find(' ') == std::string::npos)
    return 60 * std::stod(time) + std::stod(time.substr(time.find('m') + 1));
  return std::stod(time) * units.at(time.substr(time.find(' ') + 1));
}

double seconds_of(Duration time) { return std::chrono::duration<double>(time).count(); }

/// The sum of the numbers that start the items of a list, and whether each has one.
std::optional<double> sum_of_list(const std::string& list) {
  double sum = 0;
  for (std::size_t at = 0; at != std::string::npos;
       at = list.find(", ", at), at += at == std::string::npos ? 0 : 2) {
    const auto number = groups_in(list.substr(at), R"(^([<>]?\d[\d,]*))");
    if (number.empty()) return std::nullopt;
    sum += number_in(number[0]);
  }
  return sum;
}

class Audit {
 public:
  explicit Audit(const Report& report) : report_(report), text_(exporters::text_report(report)) {
    for (const LoopReport& loop : report.loops) check_loop(loop);
    for (const PoolReport& pool : report.pools) check_pool(pool);
    for (const Finding& finding : report.findings) check_finding(finding);
    const exporters::Ranking faults = faults_in(report.findings);
    for (const Fault& fault : faults) check_fault(fault);
    if (!report.loops.empty()) check_loop_table(*exporters::loops_by_interest(report, faults).front());
    require(groups_in(text_, "(~[<>])").empty(), "a figure is marked twice");
  }

  std::vector<std::string> complaints;

 private:
  void require(bool holds, std::string_view what) {
    if (!holds) complaints.push_back(fmt::format("{}, in:\n{}", what, text_));
  }
  void at_most(Duration part, Duration whole, std::string_view what, Duration slack = 1us) {
    require(part <= whole + slack,
            fmt::format("{}: {} > {}", what, duration_text(part), duration_text(whole)));
  }
  void equal(Duration one, Duration other, std::string_view what) {
    at_most(one, other, what);
    at_most(other, one, what);
  }

  void check_spread(const Distribution& values, std::string_view what) {
    if (values.count == 0) return;
    at_most(values.p50, values.p99, what);
    at_most(values.p99, values.max, what);
    at_most(values.max, values.total, what);
    at_most(values.total, values.max * static_cast<std::int64_t>(values.count), what);
  }

  void check_loop(const LoopReport& loop) {
    at_most(loop.observed, report_.duration, "a loop outlasts the recording");
    at_most(loop.timed(), loop.observed, "more was timed than seen");
    Duration sum{};
    for (const PhaseReport& phase : loop.phases) {
      sum += phase.total.value_or(0ns);
      check_spread(phase.visits.value_or(Distribution{}), "a phase");
    }
    at_most(sum, loop.observed, "the phases outlast their loop");
    for (const auto& [name, values] : exporters::latencies_of(loop)) check_spread(values, name);
    if (loop.utilization)
      equal(std::chrono::round<Duration>(*loop.utilization * loop.observed), loop.observed - loop.waiting,
            "busy time");
    if (loop.profile) check_profile(*loop.profile);
  }

  void check_profile(const ProfileReport& profile) {
    Duration activities{}, packages{}, requests = profile.requests.unlisted + profile.requests.no_request;
    for (const Duration each : profile.activities) activities += each;
    for (const PackageTime& each : profile.packages) packages += each.self;
    for (const auto* list : {&profile.requests.routes, &profile.requests.paths}) {
      for (const RequestTime& each : *list) requests += each.total;
    }
    equal(activities, profile.sampled, "a profile's activities");
    equal(requests, profile.sampled, "a profile's requests");
    at_most(packages, profile.sampled, "a profile's packages");
    for (const FunctionTime& each : profile.functions) {
      at_most(std::max(each.self, each.own), each.total, "a function's own time");
      at_most(each.total, profile.sampled, "a function's total");
    }
  }

  void check_pool(const PoolReport& pool) {
    at_most(pool.timed + pool.untimed, report_.duration, "a pool outlasts the recording");
    at_most(pool.saturated, pool.timed + pool.untimed, "a pool's saturation");
    require(!pool.size || pool.max_busy <= *pool.size, "more threads are busy than there are");
    for (const auto& [kind, work] : pool.work) {
      for (const Distribution& values : {work.wait, work.run, work.delivery}) check_spread(values, kind);
    }
    const auto shown = exporters::pools_by_interest(report_);
    if (shown.empty() || shown.front() != &pool || pool.work.empty()) return;
    const auto count = groups_in(text_, R"(\nwork .*\n.{17} +(≥)?([\d,]+) )");
    require(!count.empty() &&
                number_in(count[1]) ==
                    static_cast<double>(exporters::kinds_by_interest(pool).front().second.jobs_seen()),
            "the table's count of jobs");
    require(count.empty() || !count[0].empty() || 10 * pool.untimed < pool.timed,
            "a part's count of jobs passes for the whole");
  }

  void check_finding(const Finding& finding) {
    at_most(finding.start + finding.duration, report_.duration, "a finding outlasts the recording");
    if (finding.time) {
      const TimeSplit& time = *finding.time;
      at_most(time.on_cpu + time.asleep + time.waiting_for_cpu + time.waiting_for_gil.value_or(0ns),
              finding.duration, "a stall's parts");
    }
    if (finding.load) at_most(finding.load->longest_stall, finding.duration, "a stall within an overload");
    if (finding.pool) return check_backlog(finding, *finding.pool);
    const auto loop = std::ranges::find(report_.loops, finding.thread, &LoopReport::thread);
    if (is_stall(finding.kind) && !finding.estimated && loop != report_.loops.end() &&
        std::ranges::count(report_.loops, finding.thread, &LoopReport::thread) == 1)
      at_most(finding.duration, loop->observed - loop->waiting, "a stall outlasts its loop's busy time");
  }

  void check_backlog(const Finding& finding, const PoolEvidence& evidence) {
    at_most(evidence.max_wait, finding.length(), "a job's wait outlasts its backlog", 1ms);
    std::uint64_t deepest = 0;
    for (const JobCount& each : evidence.deepest) deepest += each.count;
    require(deepest <= evidence.max_queue_depth, "the deepest queue's kinds");
    const auto wait = groups_in(finding.summary, "the longest for " + time_pattern);
    require(!wait.empty() && seconds_in(wait[1]) <= seconds_in(duration_text(finding.length())),
            "the summary's wait");
    const auto pool = std::ranges::find(report_.pools, finding.thread.pid, &PoolReport::pid);
    require(pool != report_.pools.end() && evidence.max_queue_depth <= pool->max_queue_depth,
            "a backlog is deeper than its pool");
    for (const JobCount& each : evidence.waiting)
      require(each.count <= evidence.max_queue_depth, "more jobs of one kind wait than of all");
    const auto jobs = groups_in(finding.summary, R"(^Up to ([\d,]+) jobs?(?: \((.*?)\))? waited)");
    require(!jobs.empty() && number_in(jobs[0]) == static_cast<double>(evidence.max_queue_depth),
            "the summary's jobs");
    if (const auto sum = jobs.empty() ? std::nullopt : sum_of_list(jobs[1]))
      require(*sum == number_in(jobs[0]), "the kinds of job do not add up");
  }

  void check_fault(const Fault& fault) {
    std::vector<exporters::Paragraph> paragraphs;
    exporters::Page page{.collected = &paragraphs};
    exporters::write_fault(page, fault, report_);
    std::map<std::string, std::string> rows;
    for (const exporters::Paragraph& each : paragraphs) rows[each.label.substr(2, 4)] = each.body;
    const Finding& worst = *fault.worst;
    for (const Finding& other : report_.findings) {
      if (rows["When"].starts_with("the longest") && identity_of(other) == identity_of(worst))
        at_most(other.length(), worst.length(), "another is longer than the longest");
    }
    const auto headline = groups_in(paragraphs.front().body, "(?: for |times, )" + time_pattern);
    const auto summary = groups_in(rows["What"], "(?:the loop for|busy for|times in|% of) " + time_pattern);
    require(!headline.empty() && (worst.pool || !summary.empty()), "a length is missing");
    if (headline.empty()) return;
    const bool is_sum = paragraphs.front().body.find(" in all") != std::string::npos;
    if (is_sum) {
      require(seconds_in(headline[1]) <= 1.01 * seconds_of(report_.duration),
              "the repeats outlast the recording");
      require(seconds_in(headline[1]) >= 0.99 * seconds_of(worst.duration),
              "the repeats are shorter than one");
    }
    if (!summary.empty()) {
      require(summary[1] == duration_text(worst.length()), "the summary's length");
      require(is_sum || headline[1] == summary[1], "the headline's length is not the summary's");
      require(is_sum || (headline[0] == "at least ") == (summary[0] == "at least "),
              "only one length is a lower bound");
    }
    if (const auto ends = groups_in(rows["When"], "from " + time_pattern + " to " + time_pattern);
        !ends.empty()) {
      require(std::abs(seconds_in(ends[3]) - seconds_in(ends[1]) - seconds_of(worst.duration)) <=
                  0.01 * seconds_in(ends[3]),
              "the ends are not the length apart");
    }
    require(sum_of_list(rows["Time"]).value_or(0) <= 102, "the time's shares");
    if (const auto part = groups_in(rows["What"], R"(The largest part, (\S+),)"); !part.empty())
      require(rows["Wher"].find(part[0] + " of the time") != std::string::npos, "the culprit's share");
  }

  void check_loop_table(const LoopReport& loop) {
    const auto busy = groups_in(text_, R"((~)?([<>]?\d+)%\sbusy(,|\n))");
    const auto waiting =
        groups_in(text_, R"(\npoll_wait \(idle\) +(≥|-)?[\d,]* +)" + time_pattern + R"( +~?([<>]?\d+)%)");
    if (waiting.empty()) return require(loop.waiting == 0ns, "the table has no idle time");
    require(waiting[2] == duration_text(loop.waiting), "the table's idle time");
    require((waiting[1] == "~") == loop.estimated, "an estimate's mark");
    require(!waiting[0].empty() || loop.timed() == 0ns || 10 * loop.timed() > 9 * loop.observed,
            "a part's count of polls passes for the whole");
    require(!busy.empty() && std::abs(number_in(busy[1]) + number_in(waiting[3]) - 100) <= 1,
            "busy and idle are not the whole");
    if (const auto heading = groups_in(text_, "where its " + time_pattern); !heading.empty())
      require(heading[1] == duration_text(loop.observed - loop.waiting), "the profile's busy time");
  }

  const Report& report_;
  std::string text_;
};

}  // namespace

std::vector<std::string> disagreements_in(const Report& report) { return Audit(report).complaints; }

}  // namespace loopscope::testing_support
