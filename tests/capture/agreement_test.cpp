// Runs whose figures are easy to get out of step. Every replay of a tape is checked in the same way.
#include <gmock/gmock.h>

#include <random>

#include "exporters/text/live.hpp"
#include "exporters/text/report.hpp"
#include "tests/capture/agreement.hpp"
#include "tests/support/event_list.hpp"
#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using namespace std::chrono_literals;
using namespace trace;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::int32_t pool_thread = 90;

std::string agreeing_text(EventList& run) {
  const Report report = run.end().analyse();
  EXPECT_THAT(disagreements_in(report), IsEmpty());
  return unwrapped(exporters::text_report(report));
}

/// One job holds the only thread for `length`, and another waits for it.
void add_backlog(EventList& run, Duration length, bool ends = true) {
  run.add(JobSubmitted{1, "crypto.pbkdf2"}).on(pool_thread, JobStarted{1}).add(JobSubmitted{2, "fs.stat"});
  for (const Time end = run.now + length; run.now < end;) run.pass(10ms).add(Heartbeat{});
  if (!ends) return;
  run.on(pool_thread, JobFinished{}).on(pool_thread, JobStarted{2}).on(pool_thread, JobFinished{});
  run.add(JobCallbackBegan{1}).add(JobCallbackBegan{2}).pass(500ms);
}

/// These loops are all held for `length`.
void add_stalls(EventList& run, const std::vector<std::int32_t>& threads, Duration length) {
  for (const Time end = run.now + length; run.now < end;) {
    run.pass(10ms);
    for (const std::int32_t tid : threads) run.on(tid, StallSample{.cpu_time = run.now});
  }
  for (const std::int32_t tid : threads) run.on(tid, PhaseBegan{Phase::poll_wait});
}

TEST(Agreement, TheKindsOfJobAddUpToADepthFromBeforeTheFinding) {
  EventList run;
  run.on(0, PoolSampled{.size = 1})
      .found()
      .add(JobSubmitted{0, "crypto.pbkdf2"})
      .on(pool_thread, JobStarted{0});
  for (JobId job = 1; job <= 9; ++job) run.add(JobSubmitted{job, job < 9 ? "crypto.pbkdf2" : "fs.stat"});
  for (JobId job = 1; job <= 9; ++job)
    run.pass(40ms).on(pool_thread, JobFinished{}).on(pool_thread, JobStarted{job});
  EXPECT_THAT(agreeing_text(run), HasSubstr("Up to 9 jobs (8 crypto.pbkdf2, 1 fs.stat) waited"));
}

TEST(Agreement, TheLongestIsTheLongestThoughAShorterOneGoesOn) {
  EventList run;
  add_backlog(run.on(0, PoolSampled{.size = 1}).found(), 890ms);
  add_backlog(run, 350ms, /*ends=*/false);
  EXPECT_THAT(agreeing_text(run), AllOf(HasSubstr("2 times, 1.24 s in all, ongoing"),
                                        HasSubstr("the longest: from 0 to 890 ms"), HasSubstr("for 890 ms")));
}

TEST(Agreement, RepeatsNeverOutlastTheRecording) {
  EventList overlapping;
  for (const std::int32_t tid : {50, 51, 52}) overlapping.on(tid, LoopFound{"worker", Phase::timers});
  add_stalls(overlapping, {50, 51, 52}, 2s);
  EXPECT_THAT(agreeing_text(overlapping), HasSubstr("3 times in 3 loops, the longest for 2.00 s"));

  EventList older;
  add_stalls(older.found(Phase::timers, 15s), {EventList::pid}, 1s);
  add_stalls(older.pass(1s).add(Polled{}).phase(Phase::timers), {EventList::pid}, 300ms);
  EXPECT_THAT(agreeing_text(older), AllOf(HasSubstr("2 times, the longest for at least 16.0 s"),
                                          HasSubstr("the loop for at least 16.0 s")));
}

TEST(Agreement, AHangIsStuckThoughAnEarlierRepeatWasLonger) {
  EventList run;
  add_stalls(run.found().add(Polled{}), {EventList::pid}, 3500ms);
  run.pass(1s).add(Polled{}).stuck(2s, [&](Duration /*so_far*/) { return StallSample{.cpu_time = run.now}; });
  EXPECT_THAT(
      agreeing_text(run),
      ::testing::StartsWith("STUCK: long callback in the poll phase, 2 times, the last for 2.00 s, ongoing"));
}

TEST(Agreement, TheMainLoopsStallsAreNotFoldedIntoAWorkers) {
  EventList run;
  run.found().on(50, LoopFound{"worker", Phase::poll_wait});
  add_stalls(run.on(50, Polled{}), {50}, 450ms);
  add_stalls(run.add(Polled{}), {EventList::pid}, 400ms);
  EXPECT_THAT(agreeing_text(run),
              AllOf(HasSubstr("poll phase for 450 ms"), HasSubstr("poll phase for 400 ms")));
}

TEST(Agreement, AKindThatWaitedAtAnotherMomentIsNamedApart) {
  EventList run;
  run.on(0, PoolSampled{.size = 1}).found();
  for (JobId job = 0; job < 4; ++job) run.add(JobSubmitted{job, "crypto.pbkdf2"});
  run.on(pool_thread, JobStarted{0})
      .pass(150ms)
      .on(pool_thread, JobFinished{})
      .on(pool_thread, JobStarted{1});
  run.add(JobSubmitted{4, "fs.stat"}).pass(150ms).add(Heartbeat{});
  EXPECT_THAT(agreeing_text(run),
              AllOf(HasSubstr("Up to 4 jobs (4 crypto.pbkdf2)"), HasSubstr("moments, fs.stat waited too")));
}

TEST(Agreement, InspectSaysThatALoopWhichIsNotStuckIsSaturated) {
  Inspection inspection;
  inspection.status.loops = {
      {.totals = {
           .thread = {41, 43}, .name = "worker", .utilization = 0.97, .thread_name = std::string(60, 'n')}}};
  inspection.status.processes = {{41}};
  const std::string text = exporters::text_inspection(inspection);
  EXPECT_THAT(unwrapped(text), AllOf(HasSubstr("was ~97% busy"), HasSubstr("loopscope record -p 41")));
  EXPECT_THAT(text, HasSubstr("of pid 41:\n  not stuck; running, ~97% busy\n"));
}

TEST(Agreement, CountsFromAPartOfTheRunSaySo) {
  EventList run;
  run.on(0, PoolSampled{.size = 4}).found();
  for (JobId job = 0; job < 2141; ++job) {
    run.add(Polled{})
        .add(JobSubmitted{job, "fs.stat"})
        .on(pool_thread, JobStarted{job})
        .phase(Phase::poll_wait, 100us);
    run.on(pool_thread, JobFinished{}).add(JobCallbackBegan{job});
  }
  run.on(0, DetailChanged{Detail::sample});
  while (run.now < 10s) run.pass(10ms).add(LoopSampled{10ms, 5ms, true, 100, Phase::poll});
  EXPECT_THAT(agreeing_text(run), AllOf(::testing::ContainsRegex("fs.stat +≥2,141 "),
                                        HasSubstr("counted and timed for only 214 ms of 10.0 s")));
}

TEST(Agreement, InspectGivesOneLengthForAStallThatWasThereAtTheFirstLook) {
  for (const auto& [held_for, length] : {std::pair{0ms, "at least 300 ms"}, {1090ms, "at least 1.39 s"}}) {
    EventList run("node", Detail::sample);
    run.pass(70ms).add(LoopFound{"main", Phase::timers, held_for, 1h});
    for (int look = 0; look < 30; ++look)
      run.pass(10ms)
          .add(LoopSampled{.span = 10ms, .phase = Phase::timers})
          .add(StallSample{.cpu_time = run.now});
    Analysis analysis;
    for (const Event& event : run.events) analysis.on_event(event);
    EXPECT_THAT(unwrapped(exporters::text_inspection({analysis.status(), analysis.report().findings})),
                AllOf(HasSubstr(std::string("timers phase for ") + length + ", ongoing"),
                      HasSubstr(std::string("held the loop for ") + length),
                      HasSubstr(std::string("stuck in timers for ") + length)));
  }
}

TEST(Agreement, JobsFromBeforeTracingAreNamedByThePoolsReading) {
  const auto text_with = [](const std::vector<JobCount>& running) {
    EventList run;
    run.add(LoopFound{"main", Phase::poll_wait, {}, 1h})
        .on(0, PoolSampled{.size = 1, .busy = 1, .queued = 2});
    run.on(pool_thread, JobFinished{}).on(pool_thread, JobStarted{7});
    for (Duration wait = 10ms; wait <= 300ms; wait += 10ms)
      run.pass(10ms).on(
          0, PoolSampled{.size = 1, .busy = 1, .queued = 1, .oldest_wait = wait, .running = running});
    return agreeing_text(run);
  };
  EXPECT_THAT(text_with({{"zlib.gzip", 1}}), AllOf(HasSubstr("for at least 300 ms"),
                                                   HasSubstr("with zlib.gzip"), Not(HasSubstr("unknown"))));
  EXPECT_THAT(text_with({}), AllOf(HasSubstr("the only thread was busy."), Not(HasSubstr("unknown"))));
}

TEST(Agreement, ACulpritHasTheProfilesShareThoughSomeSamplesHaveNoStack) {
  EventList run;
  run.with_profile().found().add(Polled{});
  for (int look = 0; look < 40; ++look) {
    const Stack stack(look % 4 == 0 ? 0 : 1, {"render", "/a.js", 3, 1, Frame::Owner::user});
    run.pass(10ms).add(StallSample{.cpu_time = run.now}).add(StackSample{Activity::javascript, 10ms, stack});
  }
  EXPECT_THAT(agreeing_text(run), AllOf(HasSubstr("(75% of the time)"), HasSubstr("75% 75% render"),
                                        HasSubstr("25% 25% (no stack)")));
}

TEST(Agreement, HoldsForAnyMixOfFaults) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    EventList run;
    run.on(0, PoolSampled{.size = 1}).found().on(50, LoopFound{"worker", Phase::poll_wait});
    for (int step = 0; step < 8; ++step) {
      // Lengths lie on both sides of each change of unit and of precision.
      const Duration length = 10ms * (1 + random() % (step == 7 && round == 0 ? 9000
                                                      : random() % 2 == 0     ? 30
                                                                              : 1200));
      const auto threads =
          std::array<std::vector<std::int32_t>, 4>{{{}, {41}, {50}, {41, 50}}}.at(random() % 4);
      for (const std::int32_t tid : threads) run.on(tid, Polled{});
      threads.empty() ? add_backlog(run, length) : add_stalls(run, threads, length);
      run.pass(1s);
    }
    EXPECT_THAT(agreeing_text(run), Not(HasSubstr("HEALTHY")));
  }
}

TEST(Agreement, NoticesAFigureThatIsOff) {
  EventList run;
  add_stalls(run.on(0, PoolSampled{.size = 1}).found().add(Polled{}), {EventList::pid}, 300ms);
  add_backlog(run, 200ms);
  const Report sound = run.end().analyse();
  const std::vector<std::function<void(Report&)>> slips{
      [](Report& report) { report.findings.at(0).duration -= 1ms; },
      [](Report& report) { report.findings.at(0).held_before = 0ns; },
      [](Report& report) { report.findings.at(1).summary = "Up to 1 job (6 a, 1 b) waited"; },
      [](Report& report) { report.pools.at(0).max_queue_depth = 0; },
      [](Report& report) { report.loops.at(0).utilization = 0.9; },
      [](Report& report) { report.duration = 400ms; }};
  for (std::size_t index = 0; index < slips.size(); ++index) {
    Report report = sound;
    slips[index](report);
    EXPECT_THAT(disagreements_in(report), Not(IsEmpty())) << index;
  }
}

}  // namespace
}  // namespace loopscope::testing_support
