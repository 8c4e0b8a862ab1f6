// Requests in each output.
#include <gmock/gmock.h>
#include <prometheus/metric_family.h>

#include <nlohmann/json.hpp>

#include "exporters/html/data.hpp"
#include "exporters/json.hpp"
#include "exporters/server/metrics.hpp"
#include "exporters/text/diff.hpp"
#include "exporters/text/live.hpp"
#include "exporters/text/report.hpp"
#include "tests/trace/sampled_stalls.hpp"

namespace loopscope::exporters {
namespace {

using namespace std::chrono_literals;
using namespace trace;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Of each 100 ms, `catalog` go to one route, 20 to a path that has none, and 10 to no request.
testing_support::EventList run_with_routes(Duration catalog) {
  testing_support::EventList list;
  list.with_profile().found();
  const auto sample = [&](Duration weight, std::optional<Request> request) {
    list.pass(weight).add(
        StackSample{Activity::javascript, weight, {sampled::mine("f")}, Phase::poll, {}, std::move(request)});
  };
  for (int turn = 0; turn < 500; ++turn) {
    list.add(Polled{});
    sample(catalog, Request{"GET", "/catalog/" + std::to_string(turn), "/catalog/:id"});
    sample(20ms, Request{"PUT", "/raw\x1b[2J"});
    sample(10ms, std::nullopt);
    list.phase(Phase::poll_wait, 70ms - catalog);
  }
  return list;
}

TEST(Requests, HaveTheirShareOfTheProfileAndSoHasNone) {
  const Report report = run_with_routes(20ms).end().analyse();
  EXPECT_THAT(text_report(report, {}),
              ContainsRegex("40%  GET /catalog/:id\n +40%  PUT /raw.x1b.2J\n +20%  .no known request."));
  const auto profile = nlohmann::json::parse(json_report(report)).at("loops").at(0).at("profile");
  EXPECT_EQ(profile.at("routes").dump(), R"([{"method":"GET","route":"/catalog/:id","total_ms":10000.0}])");
  EXPECT_EQ(profile.at("paths").at(0).at("total_ms"), 10'000);
  EXPECT_EQ(profile.at("no_request_ms"), 5000);
}

TEST(Requests, AreInThePagesTables) {
  EXPECT_THAT(html::tables_data(run_with_routes(20ms).end().analyse(), {}),
              HasSubstr(R"(["GET /catalog/:id","10.0 s","40%",0.400])"));
}

TEST(Requests, AreComparedByDiff) {
  EXPECT_THAT(text_diff(run_with_routes(10ms).end().analyse(), run_with_routes(50ms).end().analyse(), {}),
              ContainsRegex("requests, by loop time.*\n  GET /catalog/:id +10% +50%  .40 points\n"));
}

TEST(Requests, AreInTop) {
  Analysis analysis;
  RecentSamples samples;
  for (const Event& event : run_with_routes(30ms).events) {
    analysis.on_event(event);
    samples.on_event(event);
  }
  Meter meter;
  meter.update(analysis.status());
  EXPECT_THAT(overview_screen(meter, samples, {}, {.rows = 24}),
              HasSubstr("50% GET /catalog/:id, 33% PUT /raw\\x1b"));
  EXPECT_THAT(interval_line(meter, samples), HasSubstr("50% GET /catalog/:id"));
}

TEST(Requests, OfAFindingStayText) {
  auto list = sampled::service();
  const Request request{"GET", "/a\x1b]0;\n", "/:name", "4bf9", "\x07"};
  const std::string text =
      text_report(sampled::stall(list, {{200ms, {sampled::mine("f")}, request}}).end().analyse(), {});
  EXPECT_THAT(text,
              ContainsRegex("For   GET /a.x1b]0;.(n|x0a), route /:name, trace 4bf9, request id .x07\n"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST(Requests, BecomeBoundedMetricLabelsThatHoldNoPath) {
  Analysis analysis;
  testing_support::EventList list;
  for (const Event& event : list.found().events) analysis.on_event(event);
  Meter meter;
  meter.update(analysis.status());
  Metrics metrics;
  for (int index = 0; index < 1000; ++index) {
    const std::string path = "/" + std::to_string(index);
    for (const auto& request : std::initializer_list<std::optional<Request>>{
             Request{"GET", path + "/raw", path + "/:id"}, Request{"GET", path + "/raw"}, std::nullopt})
      metrics.count_sample(testing_support::EventList::pid, {.weight = 1ms, .request = request});
  }
  metrics.publish(meter, {}, 0);
  std::map<std::string, double> seconds;
  for (const auto& family : metrics.collect()) {
    if (family.name != "loopscope_route_busy_seconds_total") continue;
    for (const auto& series : family.metric) seconds[series.label.back().value] = series.counter.value;
  }
  EXPECT_EQ(seconds.size(), 201U);
  EXPECT_THAT(seconds, Not(testing::Contains(testing::Key(HasSubstr("raw")))));
  EXPECT_DOUBLE_EQ(seconds.at("/0/:id"), 0.001);
  EXPECT_DOUBLE_EQ(seconds.at("(other routes)"), 0.802);
  EXPECT_DOUBLE_EQ(seconds.at("(no route)"), 1);
  EXPECT_DOUBLE_EQ(seconds.at("(no request)"), 1);
}

}  // namespace
}  // namespace loopscope::exporters
