// A loop's profile, its delay, and the notes on what keeps waking it.
#include <gmock/gmock.h>

#include "tests/support/event_list.hpp"
#include "trace/analysis/detectors/culprit_vote.hpp"
#include "trace/analysis/profile/busy_profile.hpp"
#include "trace/analysis/profile/recent_samples.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing_support::EventList;

Frame of_user(const std::string& name, std::uint32_t line = 2) {
  return {.function = name, .file = "/srv/a.js", .line = line, .owner = Frame::Owner::user, .start_line = 1};
}
Frame of_package(const std::string& name, const std::string& file) {
  return {.function = name, .file = file, .owner = Frame::Owner::dependency};
}
const Frame builtin_frame{.function = "Builtins_StringAdd", .native = true};
const Frame node_frame{.function = "write", .file = "node:net"};

FunctionTime time_of(const ProfileReport& profile, std::string_view name) {
  for (const FunctionTime& each : profile.functions) {
    if (each.function.function == name) return each;
  }
  return {};
}

auto has_times(Duration self, Duration own, Duration total) {
  return ::testing::FieldsAre(::testing::_, self, own, total, ::testing::_);
}

TEST(BusyProfile, GivesEachFunctionAndPackageItsTimes) {
  const Frame parse = of_package("parse", "/srv/node_modules/a/node_modules/@scope/json/lib/index.js");
  const Frame route = of_package("route", "/srv/node_modules/web/index.js");
  BusyProfile profile;
  profile.add({Activity::javascript, 1ms, {builtin_frame, of_user("render", 5), of_user("render"), route}});
  profile.add(
      {Activity::javascript, 2ms, {of_package("", ""), parse, of_user("render", 7), route}, Phase::poll});
  profile.add({Activity::native, 4ms, {builtin_frame, node_frame, route}, Phase::poll});
  profile.add({Activity::gc, 8ms, {builtin_frame, of_user("allocate"), of_user("render"), route}});
  profile.add({Activity::asleep, 16ms, {{.function = "libc.so.6+0x12", .native = true}, builtin_frame}});
  const ProfileReport report = profile.report();

  EXPECT_EQ(report.sampled, 31ms);
  EXPECT_THAT(report.activities, ElementsAre(3ms, 4ms, 8ms, 16ms, 0ms));
  EXPECT_EQ(report.phases[static_cast<std::size_t>(Phase::poll)], 6ms);
  EXPECT_THAT(time_of(report, "render"), has_times(1ms, 3ms, 11ms));
  EXPECT_EQ(time_of(report, "render").hot_line, 7U);
  EXPECT_THAT(time_of(report, "allocate"), has_times(0ms, 8ms, 8ms));
  EXPECT_THAT(time_of(report, "(garbage collection)"), has_times(8ms, 8ms, 8ms));
  EXPECT_THAT(time_of(report, "write"), has_times(4ms, 4ms, 4ms));
  EXPECT_THAT(time_of(report, "route"), has_times(0ms, 0ms, 15ms));
  EXPECT_THAT(time_of(report, builtin_frame.function), has_times(16ms, 16ms, 29ms));
  using ::testing::FieldsAre;
  EXPECT_THAT(report.packages, ElementsAre(FieldsAre("", Frame::Owner::runtime, 16ms, 16ms),
                                           FieldsAre("", Frame::Owner::user, 9ms, 11ms),
                                           FieldsAre("web", Frame::Owner::dependency, 4ms, 15ms),
                                           FieldsAre("@scope/json", Frame::Owner::dependency, 2ms, 2ms)));
}

TEST(BusyProfile, GivesABuiltinItsOwnTimeAndItsCallerTheSelfTimeAsV8Does) {
  BusyProfile profile;
  profile.add({Activity::native, 1ms, {builtin_frame, {.function = "stringify"}, of_user("render")}});
  profile.add({Activity::native, 2ms, {{.function = "stringify"}, node_frame}});
  const ProfileReport report = profile.report();
  EXPECT_THAT(time_of(report, "stringify"), has_times(0ms, 3ms, 3ms));
  EXPECT_THAT(time_of(report, "render"), has_times(1ms, 1ms, 1ms));
  EXPECT_THAT(time_of(report, "write"), has_times(2ms, 0ms, 2ms));
}

TEST(BusyProfile, KeepsTheHeavyFunctionsAmongEndlessNewOnes) {
  BusyProfile profile;
  CulpritVote vote;
  const auto add = [&](const std::string& name) {
    profile.add({Activity::javascript, 1ms, {of_user(name)}});
    vote.add({of_user(name)}, {}, 1ms);
  };
  for (int index = 0; index < 12'800; ++index) add("early" + std::to_string(index % 128));
  for (int index = 0; index < 20'000; ++index) add(index % 2 == 0 ? "late" : std::to_string(index));
  const ProfileReport report = profile.report();
  EXPECT_EQ(report.sampled, 32'800ms);
  EXPECT_EQ(report.functions.at(0).function.function, "late");
  EXPECT_EQ(report.functions.at(0).total, 10s);
  EXPECT_LE(report.functions.size(), 3 * BusyProfile::reported_functions);
  EXPECT_EQ(vote.winner().value_or(Culprit{}).frame.function, "late");
}

TEST(LoopProfile, IsOfTheWindowAndAbsentWithoutARate) {
  EventList list;
  list.found().add(Polled{}).add(StackSample{Activity::javascript, 10ms, {of_user("first")}});
  list.phase(Phase::poll_wait, 1s).add(StackSample{Activity::javascript, 20ms, {of_user("second")}}).end();
  EXPECT_FALSE(list.analyse().loops.at(0).profile);

  EXPECT_EQ(list.with_profile().analyse().loops.at(0).profile.value_or(ProfileReport{}).sampled, 30ms);
  Analysis part({}, {.from = 500ms});
  for (const Event& event : list.events) part.on_event(event);
  EXPECT_EQ(part.report().loops.at(0).profile.value_or(ProfileReport{}).sampled, 20ms);
}

TEST(RecentSamples, HoldOnlyTheLastSecondsOfOneLoop) {
  RecentSamples recent;
  recent.on_event({0s, {1, 1}, StackSample{Activity::javascript, 90ms, {of_user("old")}}});
  recent.on_event({4s, {1, 1}, StackSample{Activity::javascript, 10ms, {node_frame, of_user("new")}}});
  recent.on_event({6s, {1, 2}, StackSample{Activity::javascript, 50ms, {of_user("worker")}}});
  EXPECT_EQ(recent.profile_of({1, 1}).sampled, 10ms);
  EXPECT_EQ(recent.typical_stack_of({1, 1}), (Stack{node_frame, of_user("new")}));
  EXPECT_EQ(recent.typical_stack_of({1, 3}), Stack{});
}

double delay_p99_ms(Duration longest, int times) {
  EventList list;
  list.found(Phase::startup).pass(5s);
  for (int turn = 0; turn < 1000; ++turn) {
    const Duration busy = turn < times ? longest : 10us;
    list.add(Polled{}).pass(busy).phase(Phase::poll_wait, std::max<Duration>(10ms - busy, 0ms));
  }
  return std::chrono::duration<double, std::milli>(list.end().analyse().loops.at(0).delay_p99.value_or(-1s))
      .count();
}

TEST(LoopDelay, IsTheWaitThatOneMomentInAHundredExceeds) {
  EXPECT_NEAR(delay_p99_ms(50ms, 1000), 49.5, 0.5);
  // For 103 ms of these 10.3 s, the next poll is over 207 ms away.
  EXPECT_NEAR(delay_p99_ms(310ms, 1), 207, 3);
  EXPECT_LT(delay_p99_ms(80ms, 1), 0.1);
}

std::vector<std::string> notes_on_wakeups(Duration length, const LoopWoken& woken,
                                          const Stack& sampled = {}) {
  EventList list;
  list.found();
  while (list.now < length) list.pass(woken.span).add(woken).add(StackSample{Activity::native, 1ms, sampled});
  return list.end().analyse().notes;
}

TEST(WakeupNotes, NameTheRateAndTheCallbackOnce) {
  const LoopWoken timer{250ms, 203, Waker::timer, {of_user("checkPending")}};
  EXPECT_THAT(
      notes_on_wakeups(1min, timer),
      ElementsAre(HasSubstr("about 810 times a second by one timer, for checkPending at /srv/a.js:1.")));
  EXPECT_THAT(notes_on_wakeups(750ms, timer), ElementsAre());
}

TEST(WakeupNotes, GoByTheSamplesWhereTheCallbackIsNotKnown) {
  const LoopWoken jobs{250ms, 10'000, Waker::empty_jobs};
  EXPECT_THAT(notes_on_wakeups(1min, jobs, {of_user("helper"), of_user("flush"), node_frame}),
              ElementsAre(HasSubstr(
                  "40000 times a second by pool jobs that move no data, while it mostly runs flush")));
  for (const Duration length : {Duration(1500ms), Duration(1min)})
    EXPECT_THAT(notes_on_wakeups(length, jobs, {node_frame}),
                ElementsAre(HasSubstr("that move no data. If")));
}

TEST(WakeupNotes, DoNotBlameAFunctionThatRanOnce) {
  const LoopWoken jobs{250ms, 10'000, Waker::empty_jobs};
  EventList list;
  list.found();
  while (list.now < 2s) list.pass(jobs.span).add(jobs);
  for (int sample = 0; sample < 5; ++sample)
    list.pass(10ms).add(StackSample{Activity::native, 10ms, {of_user("shutDown")}});
  list.pass(200ms).add(jobs);
  EXPECT_THAT(list.end().analyse().notes, ElementsAre(HasSubstr("that move no data. If")));
}

}  // namespace
}  // namespace loopscope::trace
