// What a check fails on, excuses, ignores, and knows from a baseline.
#include "trace/analysis/gate/gate.hpp"

#include <gtest/gtest.h>

#include "tests/trace/sampled_stalls.hpp"
#include "trace/analysis/gate/baseline.hpp"

namespace loopscope::trace::sampled {
namespace {

using namespace std::chrono_literals;
using testing_support::EventList;

void send(const EventList& list, EventSink& sink) {
  for (const Event& event : list.events) sink.on_event(event);
}

Report checked(const EventList& list, const Limits& limits = {}) {
  Gate gate(limits);
  send(list, gate);
  return gate.report();
}

/// One stall for each part.
EventList run_with(const std::vector<Part>& parts, const std::string& runner = "") {
  EventList list = service(1h, runner);
  for (const Part& part : parts) stall(list, {part});
  return list.end();
}

TEST(Gate, HoldsFindingsToTheLimits) {
  EventList list;
  list.found(Phase::startup).pass(500ms);
  stall(stall(list, {{60ms}}), {{300ms}}).end();
  const auto broken = [&](const Limits& limits) { return checked(list, limits).findings.size(); };
  EXPECT_EQ(broken({}), 1U);
  EXPECT_EQ(broken({.max_stall = 50ms}), 2U);
  EXPECT_EQ(broken({.max_stall = 400ms}), 0U);
  EXPECT_EQ(broken({.max_pool_wait = 10ms}), 1U);
  EXPECT_EQ(broken({.kinds = {FindingKind::gc_pause}, .default_kinds = false}), 0U);
  EXPECT_EQ(broken({.max_stall = 200ms, .kinds = {FindingKind::gc_pause}, .default_kinds = false}), 1U);
  EXPECT_EQ(broken({.refused = {Excuse::slow_start}}), 2U);
}

TEST(Gate, ALimitOnStallsLeavesThePoolsThresholdAlone) {
  EventList list;
  list.on(0, PoolSampled{4, 4, 8, 0, 0, 70ms}).pass(1ms).on(0, PoolSampled{4}).end();
  EXPECT_TRUE(checked(list, {.max_stall = 50ms}).findings.empty());
  EXPECT_EQ(checked(list, {.max_pool_wait = 50ms}).findings.size(), 1U);
}

TEST(Gate, ABusyMachineExcusesOnlyTheTimeThatItTook) {
  for (const auto& [limit, failures] : {std::pair{100ms, 1U}, {300ms, 0U}}) {
    EventList list;
    list.found()
        .add(Polled{})
        .stuck(1s, [](Duration at) { return StallSample{.cpu_time = at / 5}; })
        .add(Polled{})
        .end();
    Gate gate({.max_stall = limit});
    send(list, gate);
    EXPECT_EQ(gate.report().findings.size(), failures);
    EXPECT_EQ(gate.excused().size(), 1 - failures);
  }
}

TEST(Gate, ListsWhatItExcusesAndFailsOnThatWhenAsked) {
  const EventList list =
      run_with({{300ms, {loader(), mine("connect")}}, {200ms, {of_package("babel")}}}, "jest");
  Gate gate({});
  send(list, gate);
  EXPECT_TRUE(gate.report().findings.empty());
  ASSERT_EQ(gate.excused().size(), 2U);
  EXPECT_EQ(gate.excused()[0].reason, "module_loading");
  EXPECT_EQ(gate.excused()[1].reason, "runner");
  EXPECT_EQ(checked(list, {.refused = {Excuse::runner}}).findings.at(0).origin, Origin::runner);
  EXPECT_EQ(checked(list, {.refused = {Excuse::runner, Excuse::module_loading}}).findings.size(), 2U);
}

TEST(Gate, DoesNotExcuseLoadingThatNeverEnds) {
  EventList list = run_with({{2s, {of_package("orm", "(top level)"), loader()}}});
  EXPECT_TRUE(checked(list).findings.empty());
  list.events.erase(list.events.end() - 2);
  EXPECT_EQ(checked(list).findings.size(), 1U);
}

TEST(Gate, HoldsOnlyTheProgramsPartOfAStallToALimit) {
  EventList list = service();
  stall(list, {{700ms, {loader(), mine("connect")}}, {300ms, {mine("connect")}}}).end();
  EXPECT_EQ(checked(list, {.max_stall = 250ms}).findings.size(), 1U);
  EXPECT_TRUE(checked(list, {.max_stall = 350ms}).findings.empty());
}

TEST(Gate, CountsWhatAPatternIgnores) {
  const EventList list =
      run_with({{300ms, {of_package("ajv"), mine("validate", 7)}}, {200ms, {mine("render")}}});
  for (const auto& [pattern, ignored] :
       {std::pair{"^ajv$", 1U}, {"validate", 1U}, {"a\\.js:7$", 1U}, {"long_callback", 2U}, {"other", 0U}}) {
    Limits limits;
    limits.ignored.add(pattern);
    const Report report = checked(list, limits);
    EXPECT_EQ(report.ignored.size(), ignored) << pattern;
    EXPECT_EQ(report.findings.size(), 2 - ignored) << pattern;
  }
}

TEST(Baseline, LeavesOnlyWhatIsNewOrWorse) {
  Baseline baseline(Duration::max());
  send(run_with({{300ms, {mine("render", 10)}}, {90ms, {mine("sort")}}}), baseline);
  const auto left = [&](const std::vector<Part>& parts) {
    Report report = checked(run_with(parts));
    const std::size_t known = baseline.take_known(report).size();
    EXPECT_EQ(known + report.findings.size(), parts.size());
    return report.findings.size();
  };
  EXPECT_EQ(left({{400ms, {mine("render", 25)}}}), 0U) << "a little longer, and moved by an edit";
  EXPECT_EQ(left({{110ms, {mine("sort")}}}), 0U) << "just under the limit then, and just over it now";
  EXPECT_EQ(left({{600ms, {mine("render", 10)}}}), 1U);
  EXPECT_EQ(left({{300ms, {mine("render", 10)}}, {300ms, {mine("parse")}}}), 1U);
  EXPECT_EQ(left({{300ms, {mine("render", 10)}}, {300ms, {mine("render", 40)}}}), 1U) << "a namesake";
  EXPECT_EQ(left(std::vector<Part>(5, {300ms, {mine("render", 10)}})), 5U);
}

TEST(Baseline, WhatWasExcusedCoversNoFault) {
  Baseline baseline(Duration::max());
  send(run_with({{400ms, {loader(), mine("handle")}}}), baseline);
  Report report = checked(run_with({{300ms, {mine("handle")}}}));
  EXPECT_TRUE(baseline.take_known(report).empty());
}

TEST(Baseline, ABusyWorkerAllowsTheMainLoopNothing) {
  const auto run = [](Duration main_waits) {
    return Report{.loops = {{.name = "main", .observed = 10s, .waiting = main_waits},
                            {.name = "worker", .observed = 10s}}};
  };
  Limits limits{.max_busy = 0.8};
  limits.allow_for(run(8s));
  EXPECT_TRUE(loops_over(limits, run(8s)).empty());
  EXPECT_EQ(loops_over(limits, run(1s)).size(), 1U);
}

}  // namespace
}  // namespace loopscope::trace::sampled
