// The JSON report and the two traces share a file because the JSON parser is slow to compile.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "exporters/chrome.hpp"
#include "exporters/json.hpp"
#include "exporters/perfetto.hpp"
#include "tests/exporters/eventful_run.hpp"
#include "tests/exporters/perfetto_reader.hpp"
#include "tests/exporters/profiled_run.hpp"
#include "tests/exporters/random_events.hpp"
#include "tests/exporters/sample_report.hpp"

namespace loopscope::exporters {
namespace {

using namespace std::chrono_literals;
using namespace trace;
using nlohmann::json;
using testing::HasSubstr;

json parsed(const Report& report) { return json::parse(json_report(report)); }

TEST(JsonReport, KeepsTheNamesOfItsSchema) {
  const json flat = parsed(sample_report()).flatten();
  const json expected = json::parse(R"({
    "schema": 1, "duration_ms": 1350, "complete": true, "lost_events": 0,
    "loops": [{"pid": 41, "tid": 41, "runtime": "node", "iterations": 3, "utilization": 0.77, "estimated": false,
      "phases": {"timers": {"count": 4, "total_ms": 1001, "p50_ms": 0.002, "p99_ms": 1000, "max_ms": 1000}},
      "queues": {"next_tick": {"max": 12345}, "microtask": {"max": null}}}],
    "pools": [{"pid": 41, "size": 4, "max_queue_depth": 0, "saturated_ms": 0,
      "work": {"fs.stat": {"count": 1, "wait": {"p99_ms": 0.1}, "run": {"p99_ms": 0.1}}}}],
    "findings": [{"kind": "nexttick_starvation", "pid": 41, "tid": 41, "phase": "timers", "start_ms": 340,
      "duration_ms": 1000, "ongoing": false, "culprit": null}]})")
                            .flatten();
  for (const auto& [path, value] : expected.items()) EXPECT_EQ(flat.at(path), value) << path;
  EXPECT_EQ(parsed(sample_report())["findings"][0]["stack"], json::array());
}

TEST(JsonReport, HasNinePhasesAndNullForWhatWasNotMeasured) {
  const json loop = parsed({.loops = {{}}})["loops"][0];
  EXPECT_EQ(loop["phases"].size(), 9);
  EXPECT_FALSE(loop["phases"].contains("outside"));
  for (const json& value : loop["phases"].flatten()) EXPECT_TRUE(value.is_null());
  for (const char* key : {"iterations", "utilization", "waiting_ms", "outside_ms", "timer_delay"}) {
    EXPECT_TRUE(loop.at(key).is_null()) << key;
  }
}

TEST(JsonReport, APhaseThatNeverRanHasACountButNoPercentiles) {
  Report report{.loops = {{}}};
  report.loops[0].phases.fill({0ms, Distribution{}});
  EXPECT_EQ(parsed(report)["loops"][0]["phases"]["idle"],
            json::parse(R"({"count": 0, "total_ms": 0, "p50_ms": null, "p99_ms": null, "max_ms": null})"));
}

TEST(JsonReport, NamesOfAnyBytesGivePlainAscii) {
  Report report = sample_report();
  report.processes[0].command = "a\xff\x1b\x7f\u009b\"";
  report.pools[0].work["\xc3"].count = 2;
  EXPECT_TRUE(
      std::ranges::all_of(json_report(report), [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
  EXPECT_EQ(parsed(report)["processes"][0]["command"], "a\ufffd\x1b\x7f\u009b\"");
  EXPECT_EQ(parsed(report)["pools"][0]["work"]["\ufffd"]["count"], 2);
}

std::string chrome_text(const std::vector<Event>& events, Window window = {}) {
  StringSink output;
  ChromeTrace chrome(output, window);
  for (const Event& event : events) chrome.on_event(event);
  chrome.finish();
  return output.text;
}

std::int64_t nanoseconds(const json& microseconds) { return std::llround(microseconds.get<double>() * 1000); }

std::vector<json> sorted_slices(const json& trace) {
  std::multimap<std::int64_t, json> by_time;
  for (const json& event : trace["traceEvents"]) {
    if (event["ph"] == "X") by_time.emplace(nanoseconds(event["ts"]), event);
  }
  std::vector<json> slices;
  slices.reserve(by_time.size());
  for (auto& [time, slice] : by_time) slices.push_back(std::move(slice));
  return slices;
}

void expect_nesting(const std::vector<json>& slices) {
  struct Track {
    std::int64_t last_begin = -1;
    std::vector<std::int64_t> ends;
  };
  std::map<int, Track> tracks;
  for (const json& slice : slices) {
    auto& [last_begin, ends] = tracks[slice["tid"]];
    const std::int64_t begin = nanoseconds(slice["ts"]);
    const std::int64_t end = begin + nanoseconds(slice["dur"]);
    ASSERT_GT(end, begin) << slice;
    ASSERT_GT(begin, std::exchange(last_begin, begin)) << slice;
    while (!ends.empty() && ends.back() <= begin) ends.pop_back();
    // Strictly, since Perfetto can read a parent's duration a nanosecond short.
    ASSERT_TRUE(ends.empty() || end < ends.back()) << slice;
    ends.push_back(end);
  }
}

/// Checks that each flow starts once, moves forward in time and is not used after its end.
int count_arrows(const std::vector<json>& slices) {
  std::map<std::string, json> latest;
  int arrows = 0;
  for (const json& slice : slices) {
    if (!slice.contains("bind_id")) continue;
    json& before = latest[slice["bind_id"]];
    EXPECT_EQ(slice.contains("flow_in"), !before.is_null()) << slice;
    EXPECT_TRUE(slice.contains("flow_in") || slice.contains("flow_out")) << slice;
    if (!before.is_null()) {
      EXPECT_TRUE(before.contains("flow_out") && before["ts"] < slice["ts"]) << slice;
      ++arrows;
    }
    before = slice;
  }
  return arrows;
}

TEST(ChromeTrace, RandomEventsKeepTheRulesOfTheFormat) {
  for (unsigned seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    const json trace = json::parse(chrome_text(random_events(seed, 1500)));
    const std::vector<json> slices = sorted_slices(trace);
    std::set<int> named;
    std::size_t instants = 0;
    for (const json& event : trace["traceEvents"]) {
      if (event["name"] == "thread_name" && !event["args"].value("name", "").empty())
        named.insert(event["tid"].get<int>());
      ASSERT_TRUE(event["ph"] == "M" || event.at("ts") >= 0) << event;
      ASSERT_TRUE(event["ph"] != "C" || event.at("args").front().is_number()) << event;
      instants += event["ph"] == "i" ? 1 : 0;
    }
    for (const json& slice : slices) ASSERT_TRUE(named.contains(slice["tid"])) << slice;
    expect_nesting(slices);
    EXPECT_GT(trace["metadata"]["flows"], 0);
    EXPECT_EQ(trace["metadata"]["flows"], count_arrows(slices));
    EXPECT_EQ(trace["metadata"]["slices"], slices.size() + instants);
    EXPECT_EQ(trace["metadata"]["lost_events"], 3 * instants);
  }
}

TEST(ChromeTrace, AnyWindowKeepsTheRulesAndItsEdges) {
  for (unsigned seed = 1; seed <= 24; ++seed) {
    SCOPED_TRACE(seed);
    const std::vector<Event> events = random_events(seed, 700);
    const Window window{events[400].time + Duration(seed % 2), events[600].time};
    const json trace = json::parse(chrome_text(events, window));
    const std::vector<json> slices = sorted_slices(trace);
    ASSERT_FALSE(slices.empty());
    expect_nesting(slices);
    EXPECT_EQ(trace["metadata"]["flows"], count_arrows(slices));
    for (const json& event : trace["traceEvents"]) {
      if (event["ph"] == "M") continue;
      ASSERT_GE(nanoseconds(event["ts"]), window.from.count()) << event;
      ASSERT_LE(nanoseconds(event["ts"]) + nanoseconds(event.value("dur", json(0))),
                (window.to + 50ns).count())
          << event;
    }
  }
}

TEST(ChromeTrace, AWindowInsideOneSliceShowsThatSliceAndTheCounters) {
  const std::string text = chrome_text(testing_support::eventful_run().events, {2100ms, 2200ms});
  EXPECT_THAT(text, HasSubstr(R"("name":"timers","cat":"phase","ts":2100000.000,"dur":100000.0)"));
  EXPECT_THAT(text, HasSubstr(R"("ts":2100000.000,"args":{"timers":2})"));
  EXPECT_THAT(text, HasSubstr("main loop"));
}

testing_support::TraceContents contents_of(const json& trace) {
  testing_support::TraceContents contents;
  std::map<std::string, std::int64_t> flows;
  for (const json& slice : sorted_slices(trace)) {
    const std::int64_t begin = nanoseconds(slice["ts"]);
    contents.slices.insert(fmt::format("{} {} {} {} {}", slice["tid"].get<int>(), begin,
                                       begin + nanoseconds(slice["dur"]), slice["cat"].get<std::string>(),
                                       slice["name"].get<std::string>()));
    if (slice.contains("flow_in"))
      contents.arrows.insert(fmt::format("{} {}", flows.at(slice["bind_id"]), begin));
    if (slice.contains("flow_out")) flows[slice["bind_id"]] = begin;
  }
  for (const json& event : trace["traceEvents"]) {
    if (event["ph"] != "C") continue;
    const auto counter = event["args"].begin();
    contents.counters.insert(fmt::format("{} {} {} {} {:f}", event["pid"].get<int>(),
                                         event["name"].get<std::string>(), counter.key(),
                                         nanoseconds(event["ts"]), counter->get<double>()));
  }
  return contents;
}

/// Returns the Perfetto trace.
std::string expect_both_traces_to_agree(const std::vector<Event>& events, Window window = {}) {
  StringSink output;
  const auto perfetto = open_perfetto_trace(output, window);
  for (const Event& event : events) perfetto->on_event(event);
  perfetto->finish();
  const auto native = testing_support::PerfettoReader(output.text).contents;
  const auto chrome = contents_of(json::parse(chrome_text(events, window)));
  EXPECT_FALSE(chrome.slices.empty());
  EXPECT_EQ(native.slices, chrome.slices);
  EXPECT_EQ(native.arrows, chrome.arrows);
  EXPECT_EQ(native.counters, chrome.counters);
  return output.text;
}

TEST(PerfettoTrace, HoldsWhatTheChromeTraceHolds) {
  expect_both_traces_to_agree(testing_support::eventful_run().events);
  expect_both_traces_to_agree(testing_support::eventful_run().events, {1100ms, 3200ms});
  for (unsigned seed = 1; seed <= 4; ++seed) expect_both_traces_to_agree(random_events(seed, 1500));
}

TEST(PerfettoTrace, WritesANameOnceUntilItsTablesAreFull) {
  const auto mentions = [](std::size_t other_name_size) {
    testing_support::EventList run;
    for (char letter = 'a'; letter < 'e'; ++letter)
      run.add(CallbackBegan{"again"})
          .pass(1ms)
          .add(CallbackBegan{std::string(other_name_size, letter)})
          .pass(1ms);
    const std::string bytes = expect_both_traces_to_agree(run.events);
    return bytes.find("again") == bytes.rfind("again") ? "one" : "more";
  };
  EXPECT_STREQ(mentions(10), "one");
  EXPECT_STREQ(mentions(400'000), "more");
}

TEST(ChromeTrace, NoEventsStillGiveADocument) {
  const std::string text = chrome_text({});
  EXPECT_THAT(text, testing::StartsWith("{\""));
  EXPECT_EQ(json::parse(text)["traceEvents"], json::array());
  EXPECT_EQ(json::parse(text)["metadata"]["complete"], false);
}

TEST(ChromeTrace, TimesKeepTheirNanosecondsInALongRecording) {
  const Time late = 24h * 200 + 7ns;
  EXPECT_THAT(chrome_text({{late, {7, 7}, PhaseBegan{Phase::idle}}, {late + 1001ns, {7, 7}, LoopEnded{}}}),
              HasSubstr(R"("ts":17280000000000.007,"dur":1.001)"));
}

TEST(ChromeTrace, MarksAStallOnATrackOfItsOwn) {
  const ThreadId loop{7, 7};
  const json trace = json::parse(chrome_text({{0ms, {}, RecordingBegan{.stall_threshold = 100ms}},
                                              {0ms, {7, 0}, ProcessFound{"server", "libuv", ""}},
                                              {0ms, loop, LoopFound{"main", Phase::poll_wait}},
                                              {10ms, loop, Polled{}},
                                              {10ms, loop, PhaseBegan{Phase::check}},
                                              {310ms, loop, PhaseBegan{Phase::poll_wait}},
                                              {320ms, loop, Polled{}},
                                              {320ms, {}, RecordingEnded{}}}));
  std::vector<json> findings = sorted_slices(trace);
  std::erase_if(findings, [](const json& slice) { return slice["cat"] != "finding"; });
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0]["name"], "long_callback");
  EXPECT_EQ(findings[0]["dur"], 300'000);
  EXPECT_NE(findings[0]["tid"], loop.tid);
  EXPECT_EQ(findings[0]["args"]["tid"], loop.tid);
}

TEST(ChromeTrace, DrawsEachLoopsSamplesOnATrackOfTheirOwn) {
  const json trace = json::parse(chrome_text(testing_support::profiled_run().events));
  std::map<int, std::string> tracks;
  for (const json& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
  }
  std::map<std::string, double> microseconds;
  for (const json& slice : sorted_slices(trace))
    microseconds[tracks.at(slice["tid"]) + ": " + slice["name"].get<std::string>()] +=
        slice["dur"].get<double>();
  EXPECT_NEAR(microseconds["loop 41 samples: dispatch"], 1'080'000, 1);
  EXPECT_NEAR(microseconds["loop 43 samples: crunch"], 200'000, 1);
  EXPECT_EQ(trace["metadata"]["sample_rate"], 100);
}

TEST(ChromeTrace, WritesAsItGoesButNothingBeforeItsFirstEvent) {
  StringSink output;
  ChromeTrace chrome(output);
  EXPECT_EQ(output.text, "");
  for (int step = 0; step < 10'000; ++step) chrome.on_event({step * 1us, {7, 7}, PhaseBegan{Phase::poll}});
  EXPECT_NE(output.text, "");
}

}  // namespace
}  // namespace loopscope::exporters
