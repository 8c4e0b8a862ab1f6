// The formats that hold the profile: folded stacks, pprof and cpuprofile.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <regex>
#include <set>
#include <sstream>

#include "exporters/folded.hpp"
#include "exporters/formats.hpp"
#include "tests/exporters/profiled_run.hpp"
#include "tests/exporters/random_events.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scratch_folder.hpp"

namespace loopscope::testing_support {
namespace {

using namespace std::chrono_literals;
using namespace trace;
using nlohmann::json;
using testing::HasSubstr;
using testing::Pair;

std::string document_of(std::string_view format, const std::vector<Event>& events, Window window = {}) {
  StringSink output;
  const auto exporter =
      std::ranges::find(exporters::formats(), format, &exporters::Format::name)->open(output, window);
  for (const Event& event : events) exporter->on_event(event);
  exporter->finish();
  return output.text;
}

/// A time of each function, over all loops.
std::map<Frame, Duration> reported_times(const Report& report, Duration FunctionTime::*time) {
  std::map<Frame, Duration> times;
  for (const LoopReport& loop : report.loops) {
    for (const FunctionTime& each : loop.profile->functions) times[each.function] += each.*time;
  }
  return times;
}

TEST(Folded, HasEverySampleOnceUnderBusy) {
  const std::string text = document_of("folded", profiled_run().events);
  EXPECT_THAT(text, HasSubstr("busy;crunch at /srv/worker.js:1 200000\n"));
  EXPECT_THAT(text, HasSubstr("routes.js:10;(garbage collection) 120000\n"));
  EXPECT_THAT(text, HasSubstr("busy;(no stack) 40000\n"));
  std::istringstream lines(text);
  std::int64_t microseconds = 0;
  for (std::string line; std::getline(lines, line);) microseconds += std::stoll(line.substr(line.rfind(' ')));
  EXPECT_EQ(microseconds, 1'600'000);
}

TEST(Folded, StartsALineWithTheMostSpecificFindingOfItsThread) {
  const ThreadId loop{7, 7};
  const Report report{
      .findings = {
          {.kind = FindingKind::pool_saturation, .thread = loop, .duration = 9s, .pool = PoolEvidence{}},
          {.kind = FindingKind::loop_saturation, .thread = loop, .start = 1500ms, .duration = 6s},
          {.kind = FindingKind::busy_spin, .thread = loop, .start = 2500ms, .duration = 3s},
          {.kind = FindingKind::gc_pause, .thread = loop, .start = 3500ms, .duration = 1s}}};
  SampleLog log;
  for (Time time = 1s; time <= 8s; time += 1s) {
    const auto line = static_cast<std::uint32_t>(time / 1s);
    log.on_event({time, loop, StackSample{Activity::native, 1ms, {{"a;b", "a.js", line}}}});
    log.on_event({time, {7, 8}, StackSample{Activity::native, 1ms, {{"elsewhere"}}}});
  }
  StringSink output;
  exporters::write_folded(report, log, output);
  EXPECT_EQ(output.text,
            "busy;a,b 2000\nbusy;elsewhere 8000\nloop_saturation;a,b 3000\nbusy_spin;a,b 2000\ngc_pause;a,b "
            "1000\n");
}

/// What Go's pprof prints for an export.
std::string pprof(const std::string& profile, const Arguments& options) {
  const ScratchFolder folder;
  folder.write("run.pb", profile);
  const Outcome outcome = run({.arguments = Arguments{"pprof"} + options + Arguments{"run.pb"},
                               .environment = {{"TZ", "UTC"}},
                               .folder = folder.path()});
  EXPECT_EQ(outcome.status, 0);
  // It remarks on each filter by a number.
  EXPECT_THAT(outcome.err, testing::MatchesRegex("(tagfocus:[^\n]*\n)?"));
  return outcome.out;
}

TEST(Pprof, HasTheTotalsOfTheReport) {
  EventList run = profiled_run();
  const Report report = run.analyse();
  const std::string top = pprof(document_of("pprof", run.events), {"-top", "-unit=ns", "-nodefraction=0"});
  const Duration sampled = report.loops.at(0).profile->sampled + report.loops.at(1).profile->sampled;
  EXPECT_THAT(top, HasSubstr(" of " + std::to_string(sampled.count()) + "ns total"));

  std::map<std::string, Duration> shown;
  const std::regex row(R"(% +(\d+)ns +[\d.]+% +(.*))");
  for (std::sregex_iterator match(top.begin(), top.end(), row), end; match != end; ++match)
    shown[(*match)[2]] = Duration(std::stoll((*match)[1]));
  // By file: the names of the functions that have none, or share one.
  const std::map<std::string, std::string> longer_names{{"/srv/a/index.js", "(anonymous) at a/index.js:1"},
                                                        {"/srv/b/index.js", "(anonymous) at b/index.js:1"},
                                                        {"/srv/my app/routes.js", "handler at routes.js:10"},
                                                        {"/srv/jobs.js", "handler at jobs.js:5"}};
  std::map<std::string, Duration> expected;
  for (const auto& [frame, total] : reported_times(report, &FunctionTime::total)) {
    const bool is_shared = frame.function.empty() || frame.function == "handler";
    expected[is_shared ? longer_names.at(frame.file) : frame.function] = total;
  }
  EXPECT_THAT(expected, testing::Contains(Pair("render", 600ms)));
  EXPECT_EQ(shown, expected);
}

TEST(Pprof, HasTheTimesLinesAndLabelsOfItsWindow) {
  const std::string profile = document_of("pprof", profiled_run().events, {1s, 3s});
  const std::string raw = pprof(profile, {"-raw"});
  for (const char* part : {"PeriodType: wall nanoseconds\nPeriod: 10000000\n", "Time: 2023-11-14 22:13:21",
                           "Duration: 2s", "samples/count wall/nanoseconds"})
    EXPECT_THAT(raw, HasSubstr(part));
  // A newer pprof prints a column after the line.
  EXPECT_THAT(raw, testing::ContainsRegex("render /srv/view.js:4(:0)? s=3"));
  for (const auto& [label, time] : {std::pair{"pid=41", "800ms"},
                                    {"tid=43", "100ms"},
                                    {"loop=main", "700ms"},
                                    {"phase=check", "100ms"},
                                    {"route=/a/:id", "300ms"},
                                    {"route=no request", "500ms"},
                                    {"activity=gc", "60ms"}})
    EXPECT_THAT(pprof(profile, {"-top", "-unit=ms", "-tagfocus", label}),
                HasSubstr(std::string("accounting for ") + time))
        << label;
  EXPECT_THAT(pprof(profile, {"-top", "-sample_index=samples"}), HasSubstr("of 150 total"));
}

TEST(Pprof, TakesAnyNamesAndSaysWhenThereWasNoProfile) {
  const std::string raw = pprof(document_of("pprof", random_events(1, 1500)), {"-raw"});
  EXPECT_THAT(raw, HasSubstr("Comment: The recording has no profile"));
  EXPECT_THAT(raw, HasSubstr("\\x1b[2J"));
  EXPECT_THAT(pprof(document_of("pprof", {}), {"-raw"}), HasSubstr("samples/count"));
}

/// Reads a cpuprofile as DevTools and speedscope do: a sample lasts until the next.
struct CpuProfile {
  explicit CpuProfile(const std::string& text) : document(json::parse(text)) {
    std::map<int, int> parents;
    for (const json& node : document["nodes"]) {
      nodes[node["id"]] = node;
      for (const int child : node["children"]) parents[child] = node["id"];
    }
    const json& samples = document["samples"];
    EXPECT_EQ(samples.size(), document["timeDeltas"].size());
    Time time = std::chrono::microseconds(document["startTime"]);
    for (std::size_t index = 0; index + 1 < samples.size(); ++index) {
      const std::chrono::microseconds length(document["timeDeltas"][index + 1]);
      EXPECT_GE(length, 0us);
      self[name_at(samples[index])] += length;
      std::set<std::string> names;
      for (int id = samples[index]; id != 0; id = parents[id]) names.insert(name_at(id));
      for (const std::string& name : names) {
        total[name] += length;
        first_seen.try_emplace(name, time);
      }
      time += length;
    }
    EXPECT_EQ(time, std::chrono::microseconds(document["endTime"]));
  }

  /// With the file's last ten letters, if it has one.
  static std::string name_of(const std::string& function, const std::string& file) {
    return function + file.substr(file.size() - std::min<std::size_t>(file.size(), 10));
  }
  std::string name_at(int id) const {
    return name_of(nodes.at(id)["callFrame"]["functionName"], nodes.at(id)["callFrame"]["url"]);
  }

  json document;
  std::map<int, json> nodes;
  std::map<std::string, Duration> self, total, first_seen;
};

TEST(CpuProfile, GivesEachFunctionItsTimeAndTheRestToIdle) {
  EventList run = profiled_run(/*has_worker=*/false);
  CpuProfile profile(document_of("cpuprofile", run.events));
  const Report report = run.analyse();
  for (const auto& [frame, self] : reported_times(report, &FunctionTime::self)) {
    EXPECT_EQ(profile.self[CpuProfile::name_of(frame.function, frame.file)], self) << frame.function;
  }
  for (const auto& [frame, total] : reported_times(report, &FunctionTime::total)) {
    if (counts_as_caller(frame)) continue;
    EXPECT_EQ(profile.total[CpuProfile::name_of(frame.function, frame.file)], total) << frame.function;
  }
  EXPECT_EQ(profile.total["(root)"], 4s);
  EXPECT_EQ(profile.self["(idle)"], 4s - report.loops.at(0).profile->sampled);
  EXPECT_EQ(profile.first_seen["renderrv/view.js"], 10ms);
}

TEST(CpuProfile, HasV8sFramesAndAHitForEachMillisecond) {
  const CpuProfile profile(document_of("cpuprofile", profiled_run(/*has_worker=*/false).events));
  const json& samples = profile.document["samples"];
  std::vector<json> renders;
  for (const auto& [id, node] : profile.nodes) {
    EXPECT_EQ(node["hitCount"], std::count(samples.begin(), samples.end(), id));
    if (node["callFrame"]["functionName"] == "render") renders.push_back(node);
  }
  ASSERT_EQ(renders.size(), 2);
  EXPECT_EQ(renders[0]["callFrame"]["lineNumber"], 2);
  EXPECT_EQ(renders[0]["positionTicks"], json::parse(R"([{"line": 4, "ticks": 200}])"));
  EXPECT_EQ(renders[1]["hitCount"], 400);
  EXPECT_THAT(profile.document.dump(), HasSubstr(R"("url":"file:///srv/my%20app/routes.js")"));
}

TEST(CpuProfile, PutsOtherLoopsAfterTheBusiest) {
  CpuProfile profile(document_of("cpuprofile", profiled_run().events, {1s, 3s}));
  EXPECT_EQ(profile.total["main loop of pid 41"], 700ms);
  EXPECT_EQ(profile.first_seen["main loop of pid 41"], 1010ms);
  EXPECT_EQ(profile.total["worker loop 43 of pid 41"], 100ms);
  EXPECT_EQ(profile.first_seen["worker loop 43 of pid 41"], 3s);
}

TEST(CpuProfile, DoesNotCallTimeIdleThatWasNotSampled) {
  CpuProfile profile(document_of("cpuprofile", eventful_run().events));
  EXPECT_EQ(profile.self["(not sampled)"], 4400ms);
  EXPECT_FALSE(profile.self.contains("(idle)"));
}

TEST(CpuProfile, KeepsTheWeightOfSamplesThatOverlap) {
  const std::vector<Event> events = random_events(2, 1500);
  Duration sent{};
  for (const Event& event : events) {
    if (const auto* sample = std::get_if<StackSample>(&event.payload)) sent += sample->weight;
  }
  CpuProfile profile(document_of("cpuprofile", events));
  EXPECT_LT(std::chrono::abs(profile.total["(root)"] - profile.self["(not sampled)"] - sent), 20us);
}

}  // namespace
}  // namespace loopscope::testing_support
