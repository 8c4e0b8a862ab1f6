// Whose work a stall is, and advice that its owner can follow.
#include <gmock/gmock.h>

#include "tests/trace/sampled_stalls.hpp"
#include "trace/analysis/faults.hpp"

namespace loopscope::trace::sampled {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Finding finding_in(testing_support::EventList list, const std::vector<Part>& parts) {
  return stall(list, parts).end().analyse().findings.at(0);
}

TEST(Attribution, LoadingIsASlowStartInAYoungProcessAndALateLoadInAnOldOne) {
  const std::vector<Part> parts{{300ms, {of_package("orm", "(top level)"), loader(), mine("connect")}}};
  EXPECT_TRUE(is_slow_start(finding_in(service(50ms), parts)));
  const Finding late = finding_in(service(), parts);
  EXPECT_FALSE(is_slow_start(late));
  EXPECT_EQ(late.origin, Origin::module_loading);
  EXPECT_EQ(late.culprit.value_or(Culprit{}).frame.function, "connect");
  EXPECT_THAT(late.advice, AllOf(HasSubstr("at start-up"), Not(HasSubstr("worker"))));
}

TEST(Attribution, AStallOfTheProgramsIsNotHiddenByLongerLoadingAroundIt) {
  const Finding stall = finding_in(
      service(50ms, "jest"),
      {{700ms, {loader(), of_package("jest")}}, {300ms, {mine("buildReport"), of_package("jest")}}});
  EXPECT_EQ(stall.origin, Origin::program);
  EXPECT_FALSE(is_slow_start(stall));
  EXPECT_NEAR(stall.own_share, 0.3, 0.01);
  EXPECT_EQ(stall.culprit.value_or(Culprit{}).frame.function, "buildReport");
}

TEST(Attribution, APackageThatRunsAloneIsTheRunnersUnlessTheProjectNeedsIt) {
  const auto origin = [](const std::string& runner, const std::string& package) {
    return finding_in(service(1h, runner), {{300ms, {of_package(package)}}}).origin;
  };
  EXPECT_EQ(origin("jest", "babel"), Origin::runner);
  EXPECT_EQ(origin("jest", "express"), Origin::program);
  EXPECT_EQ(origin("", "babel"), Origin::program);
}

TEST(Attribution, ACommandsOwnTopLevelIsItsWorkAndNoLoading) {
  const Stack stack{of_package("compiler", "emit"), of_package("compiler", "(top level)"), loader()};
  EXPECT_EQ(finding_in(service(50ms, "compiler"), {{300ms, stack}}).origin, Origin::runner);
}

TEST(Attribution, AFewSamplesOfLoadingDoNotSpeakForAllThatAreInTheRuntime) {
  EXPECT_EQ(
      finding_in(service(), {{950ms, {of_node("parserOnBody", "_http_common")}}, {50ms, {loader()}}}).origin,
      Origin::program);
}

TEST(Deaths, OnlyAHeapThatIsFullInTheLastStallHasRunOut) {
  for (const bool has_recovered : {false, true}) {
    testing_support::EventList list = service();
    list.add(Polled{}).phase(Phase::timers).stuck(200ms, [](Duration) {
      return StallSample{.heap_bytes = 80, .heap_limit = 100};
    });
    if (has_recovered) list.phase(Phase::poll_wait, 1s);
    EXPECT_EQ(list.on(0, ProcessEnded{.signal = "SIGABRT"}).end().analyse().processes.at(0).death,
              has_recovered ? "SIGABRT" : "out of heap");
  }
}

TEST(Kinds, APauseDoesNotHideAStallThatCameBeforeIt) {
  for (const Duration ran : {10ms, 300ms}) {
    testing_support::EventList list = service();
    list.add(Polled{}).phase(Phase::timers).stuck(ran, [](Duration at) {
      return StallSample{.cpu_time = at};
    });
    for (int sample = 0; sample < 100; ++sample)
      list.pass(10ms).add(StallSample{true, ran}).add(Paused{"a debugger"});
    const Finding stall = list.end().analyse().findings.at(0);
    EXPECT_EQ(stall.kind, ran < 100ms ? FindingKind::cpu_starved : FindingKind::long_callback);
    EXPECT_EQ(stall.paused_by.empty(), ran > 100ms);
  }
}

TEST(Advice, NamesThePackageThatWasCalledAndAsksForNoEditOfIt) {
  const Finding stall = finding_in(
      service(),
      {{300ms, {of_node("readFileSync", "fs"), of_package("glob"), of_package("bundler"), mine("build")}}});
  EXPECT_EQ(stall.culprit.value_or(Culprit{}).package, "bundler");
  EXPECT_THAT(stall.advice, AllOf(HasSubstr("bundler, which build calls"), Not(HasSubstr("Replace"))));
}

TEST(Advice, GoesByTheTimeInACallAndNotByItsBeingOnAStack) {
  const auto advice = [](Duration in_call) {
    return finding_in(service(), {{in_call, {of_node("readFileSync", "fs"), mine("load")}},
                                  {1s - in_call, {mine("load")}}})
        .advice;
  };
  EXPECT_THAT(advice(800ms), HasSubstr("Replace readFileSync with readFile"));
  EXPECT_THAT(advice(100ms), Not(HasSubstr("readFile")));
}

TEST(Advice, OnAFullPoolGoesByWhatItsThreadsDo) {
  const auto advice = [](double on_cpu, double waiting, const std::optional<Blocked>& blocked) {
    testing_support::EventList list;
    for (Duration at = 0ms; at < 500ms; at += 50ms) {
      const auto total = [&](double share) { return std::chrono::duration_cast<Duration>(4 * at * share); };
      list.on(0,
              PoolSampled{
                  4, 4, 8, 0, 0, at, {{"addon", 8}}, {{"addon", 4}}, total(on_cpu), total(waiting), blocked})
          .pass(50ms);
    }
    return list.end().analyse().findings.at(0).advice;
  };
  EXPECT_THAT(advice(0.5, 0.5, {}),
              AllOf(HasSubstr("wait for one 50%"), Not(HasSubstr("UV_THREADPOOL_SIZE"))));
  EXPECT_THAT(advice(1, 0, {}), HasSubstr("only if cores are idle"));
  EXPECT_THAT(advice(0, 0, Blocked{"futex"}), HasSubstr("threads of their own"));
  EXPECT_THAT(advice(0, 0, Blocked{"fsync"}),
              HasSubstr("Start the process with a larger UV_THREADPOOL_SIZE"));
}

TEST(Kinds, TheCollectorsThreadsAreNoOtherWork) {
  const auto kind = [](double collecting) {
    testing_support::EventList list = service();
    list.add(Polled{}).phase(Phase::timers).stuck(1s, [&](Duration at) {
      return StallSample{.cpu_time = at / 5,
                         .collector_cpu_time = std::chrono::duration_cast<Duration>(at * collecting),
                         .heap_bytes = 90,
                         .heap_limit = 100};
    });
    return list.phase(Phase::poll_wait).end().analyse().findings.at(0).kind;
  };
  EXPECT_EQ(kind(0.8), FindingKind::gc_pause);
  EXPECT_EQ(kind(0.05), FindingKind::cpu_starved);
}

TEST(Kinds, AQuotaThatTheCollectorHasUsedUpIsNoStarvation) {
  const auto kind = [](Activity activity) {
    testing_support::EventList list = service();
    list.add(Polled{}).phase(Phase::timers);
    for (Duration at = 10ms; at <= 200ms; at += 10ms)
      list.pass(10ms)
          .add(StallSample{.cpu_time = at / 3})
          .add(StackSample{activity, 3ms})
          .add(Throttled{"a third"});
    return list.phase(Phase::poll_wait).end().analyse().findings.at(0).kind;
  };
  EXPECT_EQ(kind(Activity::gc), FindingKind::gc_pause);
  EXPECT_EQ(kind(Activity::javascript), FindingKind::cpu_starved);
}

}  // namespace
}  // namespace loopscope::trace::sampled
