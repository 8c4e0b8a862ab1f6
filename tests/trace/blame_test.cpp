// The kinds that rest on the thread's state and its stacks, and who gets the blame.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/event_list.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using testing_support::EventList;
using Owner = Frame::Owner;

using Look = std::function<std::vector<Payload>(Duration)>;

Finding stall_with(Duration length, const Look& look, const char* runtime = "node") {
  EventList list(runtime);
  list.found().add(Polled{}).phase(Phase::timers);
  for (Duration at = 10ms; at <= length; at += 10ms) {
    list.pass(10ms);
    for (const Payload& payload : look(at)) list.add(payload);
  }
  const Report report = list.phase(Phase::poll).end().analyse();
  EXPECT_EQ(report.findings.size(), 1U);
  return report.findings.at(0);
}

Frame js(const char* function, std::uint32_t line = 1, Owner owner = Owner::user) {
  return {.function = function, .file = "/a.js", .line = line, .owner = owner};
}

StackSample running(Stack stack, Activity activity = Activity::javascript) {
  return {activity, 10ms, std::move(stack)};
}

Culprit culprit_of(const Finding& finding) { return finding.culprit.value_or(Culprit{}); }

TEST(Kinds, SleepIsABlockingCallEvenInAChain) {
  const Finding stall = stall_with(
      1s,
      [](Duration at) -> std::vector<Payload> {
        return {StallSample{true, 0ms, at.count()}, Blocked{"read", at < 200ms ? "a pipe" : "file /x"}};
      },
      "libuv");
  EXPECT_EQ(stall.kind, FindingKind::blocking_call);
  EXPECT_EQ(stall.blocked, (Blocked{"read", "file /x"}));
  EXPECT_THAT(stall.advice, HasSubstr("uv_queue_work"));
}

TEST(Advice, TellsNodesOwnWaitFromTheUsersLockInATaskThatItRuns) {
  const auto advice = [](const Frame& caller) {
    const Stack stack{js("pthread_cond_wait", 0, Owner::runtime), caller,
                      js("node::NodePlatform::DrainTasks", 0, Owner::runtime)};
    const Finding stall = stall_with(1s, [&](Duration) -> std::vector<Payload> {
      return {StallSample{true, 0ms}, Blocked{"futex"}, running(stack, Activity::asleep)};
    });
    return stall.advice;
  };
  EXPECT_THAT(advice(js("uv_cond_wait", 0, Owner::runtime)), HasSubstr("V8's background"));
  EXPECT_THAT(advice(js("lock")), HasSubstr("waits for a lock"));
}

TEST(Advice, TakesOnlyNodesJobsForItsOwnTicksAndNotItsBookkeeping) {
  const auto of_node = [](const char* function, const std::string& module) {
    return Frame{.function = function, .file = "node:internal/" + module, .line = 1, .owner = Owner::runtime};
  };
  const auto advice = [&](const Frame& usual) {
    const Frame drain = of_node("processTicksAndRejections", "process/task_queues");
    const Finding stall = stall_with(1s, [&](Duration at) -> std::vector<Payload> {
      return {StallSample{true, at, at.count()}, running({at % 50ms == 0ms ? js("again") : usual, drain})};
    });
    return stall.advice;
  };
  EXPECT_THAT(advice(of_node("afterWriteTick", "streams/writable")), HasSubstr("queues these ticks itself"));
  EXPECT_THAT(advice(of_node("pushAsyncContext", "async_hooks")), HasSubstr("Schedule the next step"));
}

TEST(Kinds, SleepForTheCollectorsThreadsIsGarbageCollection) {
  const Finding stall = stall_with(1s, [](Duration) -> std::vector<Payload> {
    return {StallSample{true, 0ms}, Blocked{"futex"}, running({}, Activity::gc)};
  });
  EXPECT_EQ(stall.kind, FindingKind::gc_pause);
  EXPECT_EQ(stall.time.value_or(TimeSplit{}).gc, 1s);
}

TEST(Kinds, WaitingForACpuMustBeTheMainCause) {
  const auto kind = [](Duration length, int percent, bool throttled, bool ticking = false) {
    return stall_with(
               length,
               [&](Duration at) {
                 std::vector<Payload> look{StallSample{false, at * percent / 100, ticking ? at.count() : 0}};
                 if (throttled) look.emplace_back(Throttled{"a quota"});
                 return look;
               })
        .kind;
  };
  EXPECT_EQ(kind(1s, 20, false), FindingKind::cpu_starved);
  EXPECT_EQ(kind(1s, 45, false), FindingKind::long_callback);
  EXPECT_EQ(kind(1s, 45, true), FindingKind::cpu_starved);
  EXPECT_EQ(kind(150ms, 45, false), FindingKind::cpu_starved);
  EXPECT_EQ(kind(1s, 20, true, true), FindingKind::nexttick_starvation);
}

TEST(Kinds, AVerdictThatChangesIsAnnouncedWhileTheStallLasts) {
  EventList list;
  list.found().add(Polled{}).stuck(2s, [](Duration at) { return StallSample{.tick_mark = at / 150ms}; });
  list.analyse();
  ASSERT_EQ(list.heard.size(), 2U);
  EXPECT_EQ(list.heard[0].finding.kind, FindingKind::long_callback);
  EXPECT_EQ(list.heard[1].moment, Analysis::Moment::revised);
  EXPECT_EQ(list.heard[1].finding.kind, FindingKind::nexttick_starvation);
  EXPECT_EQ(list.heard[1].finding.id, list.heard[0].finding.id);
}

TEST(Kinds, OnlyShortCallbacksAreAFlood) {
  for (const auto& [each, kind] :
       {std::pair{1ms, FindingKind::callback_flood}, {90ms, FindingKind::long_callback}}) {
    const auto look = [step = each](Duration at) -> std::vector<Payload> {
      return {StallSample{.tick_mark = at.count(), .callback_mark = at / step}};
    };
    EXPECT_EQ(stall_with(2s, look).kind, kind);
  }
}

TEST(Kinds, ASpinNeedsASecondOfDoingNothing) {
  const auto findings = [](int spans, const LoopAwake& awake) {
    EventList list;
    list.found();
    for (int span = 0; span < spans; ++span) list.pass(100ms).add(awake);
    return list.pass(1s).end().analyse().findings;
  };
  const LoopAwake spinning{100ms, 99ms, 50'000, 0, 0, "a pending setImmediate"};
  const auto spins = findings(15, spinning);
  ASSERT_EQ(spins.size(), 1U);
  EXPECT_EQ(spins[0].kind, FindingKind::busy_spin);
  EXPECT_EQ(spins[0].duration, 1500ms);
  EXPECT_FALSE(spins[0].ongoing);
  EXPECT_TRUE(findings(9, spinning).empty());
  EXPECT_TRUE(findings(15, {100ms, 99ms, 200, 0, 0}).empty());
  EXPECT_TRUE(findings(15, {100ms, 99ms, 5000, 5000, 0}).empty());
  EXPECT_TRUE(findings(15, {100ms, 99ms, 5000, 0, 1 << 20}).empty());
}

TEST(Culprit, HasItsUsualStackWheneverARareOneComes) {
  const Stack usual{js("job"), js("processTicks", 1, Owner::runtime)};
  Stack compiling(20, js("compile", 1, Owner::runtime));
  compiling.insert(compiling.end(), usual.begin(), usual.end());
  for (Duration rare = 0ms; rare < 300ms; rare += 10ms) {
    const Finding stall = stall_with(300ms, [&](Duration at) -> std::vector<Payload> {
      return {StallSample{}, running(at == rare ? compiling : usual)};
    });
    EXPECT_EQ(stall.stack(), usual) << rare.count();
  }
}

TEST(Culprit, IsInnermostForOneJobAndOutermostForMany) {
  const Stack stack{js("now", 1, Owner::runtime), js("helper"), js("job"),
                    js("router", 1, Owner::dependency)};
  for (const bool ticking : {false, true}) {
    const Finding stall = stall_with(1s, [&](Duration at) -> std::vector<Payload> {
      return {StallSample{.tick_mark = ticking ? at.count() : 0}, running(stack)};
    });
    EXPECT_EQ(culprit_of(stall).frame.function, ticking ? "job" : "helper");
    EXPECT_EQ(stall.stack(), stack);
  }
}

TEST(Culprit, IsTheFunctionWithMostTimeWhateverItsLines) {
  const Finding stall = stall_with(1s, [](Duration at) -> std::vector<Payload> {
    const Frame frame = at <= 400ms ? js("narrow") : js("wide", at <= 700ms ? 7 : at / 10ms);
    return {StallSample{}, running({frame})};
  });
  EXPECT_EQ(culprit_of(stall).frame, js("wide", 7));
  EXPECT_NEAR(culprit_of(stall).share, 0.6, 0.001);
}

TEST(Culprit, IsNeverTheRuntime) {
  const Stack stack{js("internal", 1, Owner::runtime)};
  const Finding stall = stall_with(1s, [&](Duration) -> std::vector<Payload> {
    return {StallSample{}, running(stack)};
  });
  EXPECT_FALSE(stall.culprit);
  EXPECT_EQ(stall.stack(), stack);
}

TEST(Profile, KeepsAllItsTimeWithinItsLimits) {
  ProfileBuilder builder;
  constexpr int samples = 20'000;
  for (int index = 0; index < samples; ++index)
    builder.add(index * 1ms, 1ms, {{.function = std::to_string(index)}, js("main")});
  const Profile& profile = builder.profile();
  EXPECT_LE(profile.functions.size(), ProfileBuilder::Limits{}.functions);
  EXPECT_LE(profile.moments.size(), ProfileBuilder::max_moments);
  Duration in_nodes{};
  Duration in_moments{};
  for (const auto& node : profile.nodes) in_nodes += node.own;
  for (const auto& moment : profile.moments) in_moments += moment.length;
  EXPECT_EQ(in_nodes, samples * 1ms);
  EXPECT_EQ(in_moments, samples * 1ms);
}

}  // namespace
}  // namespace loopscope::trace
