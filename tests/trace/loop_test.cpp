#include <gtest/gtest.h>

#include "tests/support/event_list.hpp"
#include "trace/analysis/faults.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;
using testing_support::EventList;

using enum Phase;

const PhaseReport& in(const LoopReport& loop, Phase phase) {
  return loop.phases.at(static_cast<std::size_t>(phase));
}
Distribution visits(const LoopReport& loop, Phase phase) {
  return in(loop, phase).visits.value_or(Distribution{});
}

StallSample ticking(Duration at) { return {.tick_mark = at.count(), .microtasks_run = 0}; }
StallSample still(Duration /*at*/) { return {.tick_mark = 0, .microtasks_run = 0}; }

void sample(EventList& list, int spans, const LoopSampled& each) {
  for (int i = 0; i < spans; ++i) list.pass(each.span).add(each);
}
const LoopSampled idle_span{10ms, 10ms, true, 0, poll_wait};
const LoopSampled stuck_span{10ms, 0ms, false, 0, timers};

Finding only_finding(EventList& list) {
  const Report report = list.analyse();
  EXPECT_EQ(report.findings.size(), 1U);
  return report.findings.at(0);
}

Finding stall_of(Duration length, const std::function<StallSample(Duration)>& look,
                 const char* runtime = "node") {
  EventList list(runtime);
  list.found().add(Polled{}).phase(timers, 10ms).stuck(length - 10ms, look).phase(poll).end();
  return only_finding(list);
}

TEST(Phases, TimesWholeIterations) {
  EventList list;
  list.found(startup).pass(5ms);
  for (int i = 0; i < 3; ++i) {
    list.phase(idle).add(IterationBegan{}).phase(poll, 1ms).add(Polled{}).pass(1ms).phase(poll_wait, 500ms);
    list.add(Polled{1}).pass(2ms).phase(check, 3ms).phase(timers, 4ms);
  }
  const Report report = list.analyse();
  const LoopReport& loop = report.loops.at(0);
  EXPECT_TRUE(report.findings.empty());
  EXPECT_EQ(loop.iterations, 3U);
  EXPECT_EQ(loop.waiting, 1500ms);
  EXPECT_EQ(loop.observed, 1534ms);  // the last event begins the last visit
  EXPECT_EQ(visits(loop, poll).count, 6U);
  EXPECT_EQ(in(loop, poll).total, 12ms);
  EXPECT_EQ(in(loop, prepare).total, 0ms);
  EXPECT_EQ(loop.iteration_busy.value_or(Distribution{}).max, 11ms);
  EXPECT_FALSE(loop.estimated);
}

TEST(Phases, SplitsSampledBusyTimeByObservations) {
  EventList list("node", Detail::sample);
  list.found(std::nullopt);
  sample(list, 30, {10ms, 6ms, true, 2, timers});
  sample(list, 10, {10ms, 6ms, true, 2, check});
  const LoopReport loop = list.analyse().loops.at(0);
  EXPECT_EQ(loop.waiting, 240ms);
  EXPECT_EQ(in(loop, timers).total, 120ms);
  EXPECT_EQ(in(loop, check).total, 40ms);
  EXPECT_FALSE(in(loop, timers).visits);
  EXPECT_EQ(loop.iterations, 80U);
  EXPECT_TRUE(loop.estimated);
}

TEST(Phases, WhatWasNotSampledStaysUnmeasured) {
  EventList list("node", Detail::sample);
  sample(list.found(std::nullopt), 10, {10ms, 5ms, true});
  const LoopReport loop = list.analyse().loops.at(0);
  EXPECT_FALSE(in(loop, timers).total);
  EXPECT_FALSE(loop.iterations);
  EXPECT_EQ(loop.utilization, 0.5);
}

TEST(Phases, AReusedThreadIdIsANewLoop) {
  EventList list;
  list.found(timers).pass(5ms).add(LoopEnded{}).pass(1s).found(check).pass(7ms).end();
  const Report report = list.analyse();
  EXPECT_EQ(report.loops.at(0).observed, 5ms);
  EXPECT_EQ(report.loops.at(1).observed, 7ms);
  EXPECT_TRUE(report.findings.empty());
}

TEST(Phases, KeepsQueuePeaksAndSpans) {
  EventList list;
  list.found(timers).add(CallbackBegan{}).pass(1ms).add(QueueDepth{Queue::next_tick, 9}).add(DrainBegan{});
  list.pass(2ms).add(QueueDepth{Queue::next_tick, 3}).phase(poll_wait, 1s).end();
  const LoopReport loop = list.analyse().loops.at(0);
  EXPECT_EQ(loop.queues[0].value_or(QueueReport{}).max_at, 1ms);
  EXPECT_FALSE(loop.queues[1]);
  EXPECT_EQ(loop.callbacks.value_or(Distribution{}).total, 3ms);
  EXPECT_EQ(loop.drains.value_or(Distribution{}).total, 2ms);
}

TEST(Stalls, AnnouncedWhileItLastsAndGivenItsMainPhase) {
  EventList list;
  list.found().pass(1s).add(Polled{}).phase(check, 20ms).phase(timers, 90ms).on(0, Heartbeat{});
  const Finding stall = only_finding(list.pass(200ms).phase(idle, 1ms).phase(poll).end());
  EXPECT_EQ(stall.start, 1s);
  EXPECT_EQ(stall.duration, 311ms);
  EXPECT_EQ(stall.phase, timers);
  EXPECT_FALSE(stall.ongoing);
  ASSERT_EQ(list.heard.size(), 2U);
  EXPECT_EQ(list.heard[0].time, 1110ms);
  EXPECT_EQ(list.heard[0].finding.id, stall.id);
}

TEST(Stalls, ABusyLoopThatPollsHasNone) {
  EventList list;
  list.found();
  for (int i = 0; i < 50; ++i) list.add(Polled{}).phase(timers, 99ms);
  EXPECT_EQ(only_finding(list.end()).kind, FindingKind::loop_saturation);
}

TEST(Stalls, OneThatIsCutOffIsOngoingUnlessItsThreadHasFinished) {
  for (const auto& [last, ongoing] : {std::pair<Payload, bool>{RecordingEnded{}, true},
                                      {ProcessEnded{}, true},
                                      {ProcessEnded{.signal = "SIGTERM"}, true},
                                      {ProcessEnded{.exit_status = 0}, false},
                                      {LoopEnded{}, false}}) {
    EventList list;
    EXPECT_EQ(only_finding(list.found(timers).pass(1s).add(last)).ongoing, ongoing);
    EXPECT_EQ(list.heard.size(), 2U);
  }
}

TEST(Stalls, OneFromBeforeAttachingWaitsForItsVerdict) {
  EventList list;
  const Finding stall = only_finding(list.found(std::nullopt, 5s).stuck(100ms, ticking).end());
  EXPECT_EQ(stall.held_before, 5s);
  EXPECT_EQ(list.heard.at(0).finding.kind, FindingKind::nexttick_starvation);
  EXPECT_LT(list.heard.at(0).time, 100ms);
  EXPECT_EQ(list.analyse().loops.at(0).utilization, 1.0);
}

TEST(Stalls, StartupStandsApartFromTheFirstTimer) {
  EventList list;
  const Report report = list.found(startup).pass(150ms).phase(timers, 300ms).phase(poll).analyse();
  EXPECT_EQ(report.findings.at(0).phase, startup);
  EXPECT_EQ(report.findings.at(1).duration, 300ms);
  EventList quick;
  EXPECT_TRUE(quick.found(startup).pass(80ms).phase(timers, 80ms).phase(poll).analyse().findings.empty());
}

TEST(Stalls, OutsideCountsOnlyWhileSomethingWaits) {
  EventList list;
  list.found().phase(outside, 2s).stuck(50ms, still).phase(poll);
  EXPECT_TRUE(list.analyse().findings.empty());
  EXPECT_EQ(only_finding(list.phase(outside).stuck(300ms, still).phase(timers)).duration, 300ms);
}

TEST(Stalls, SampledEndsAreEstimatedAtMidSpan) {
  EventList list("node", Detail::sample);
  sample(list.found(), 10, idle_span);
  sample(list, 30, stuck_span);
  sample(list, 10, idle_span);
  const Finding stall = only_finding(list);
  EXPECT_EQ(stall.start, 95ms);
  EXPECT_EQ(stall.duration, 310ms);
  EXPECT_EQ(stall.phase, timers);
  EXPECT_TRUE(stall.estimated);
}

TEST(Stalls, ALateSampleMakesNone) {
  EventList list("node", Detail::sample);
  sample(list.found(timers), 2, stuck_span);
  list.pass(2s).on(0, Heartbeat{}).add(LoopSampled{2s, 0s, true}).pass(1s).end();
  EXPECT_TRUE(list.analyse().findings.empty());
}

TEST(Stalls, ChangesOfDetailDoNotSplitOne) {
  EventList list;
  list.found(timers).pass(200ms).on(0, DetailChanged{Detail::sample}).found(timers);
  sample(list, 20, stuck_span);
  list.on(0, DetailChanged{Detail::phases}).found(timers).pass(200ms).phase(poll);
  EXPECT_EQ(only_finding(list).duration, 600ms);
  EXPECT_EQ(list.analyse().loops.at(0).observed, 600ms);
}

TEST(Stalls, LostEventsMakeNoneAndSplitNone) {
  EventList list;
  list.found(timers)
      .pass(1s)
      .on(0, Lost{Loss::events, 7})
      .pass(1s)
      .on(0, Heartbeat{})
      .phase(check, 1ms)
      .phase(poll);
  EXPECT_TRUE(list.analyse().findings.empty());
  list.stuck(200ms, still).on(0, Lost{Loss::events, 1}).found(poll, 200ms).stuck(200ms, still).add(Polled{});
  EXPECT_EQ(only_finding(list).duration, 400ms);
  EXPECT_EQ(list.analyse().losses[Loss::events], 8U);
}

TEST(Stalls, OnlyTheLongestAreKept) {
  EventList list;
  list.found();
  for (int i = 0; i < 1010; ++i) list.add(Polled{}).pass(100ms + i * 1ms);
  const Report report = list.end().analyse();
  EXPECT_EQ(report.findings_dropped, 10U);
  EXPECT_EQ(report.findings.at(0).duration, 110ms);
}

TEST(Verdict, ChainsOfTicksStarve) {
  for (const auto& [job, length] : {std::pair{1ms, 100ms}, {20ms, 100ms}, {20ms, 1000ms}, {150ms, 1300ms}}) {
    const auto look = [step = job](Duration at) { return StallSample{.tick_mark = at / step}; };
    EXPECT_EQ(stall_of(length, look).kind, FindingKind::nexttick_starvation) << job.count();
  }
}

TEST(Verdict, WhenBothMoveTheSamplesDecide) {
  for (const bool mostly_microtasks : {false, true}) {
    const auto look = [&](Duration at) {
      return StallSample{.tick_mark = at.count(),
                         .microtasks_run = at / 1ms,
                         .in_microtask = (at % 40ms != 0ms) == mostly_microtasks};
    };
    EXPECT_EQ(stall_of(1s, look).kind,
              mostly_microtasks ? FindingKind::microtask_starvation : FindingKind::nexttick_starvation);
  }
}

TEST(Verdict, CountsMicrotasks) {
  const Finding stall = stall_of(1s, [](Duration at) { return StallSample{.microtasks_run = at / 1ms}; });
  EXPECT_EQ(stall.kind, FindingKind::microtask_starvation);
  EXPECT_EQ(stall.microtasks_run, 980U);
}

TEST(Verdict, RejectionsBelongToTheChainThatMadeThem) {
  const Frame rejections{.function = "processPromiseRejections"};
  const Frame listener{.function = "onRejection", .owner = Frame::Owner::user};
  const auto chain_and_then = [](Duration chain, const Stack& aftermath) {
    EventList list;
    list.found().phase(Phase::timers);
    for (Duration at = 10ms; at <= 5s; at += 10ms) {
      list.pass(10ms).add(
          StallSample{.microtasks_run = std::min(at, chain) / 1ms, .in_microtask = at < chain});
      list.add(StackSample{
          .activity = Activity::javascript, .weight = 10ms, .stack = at < chain ? Stack{} : aftermath});
    }
    return list.phase(Phase::poll).end().analyse().findings.at(0);
  };
  const Finding stall = chain_and_then(1s, {rejections});
  EXPECT_EQ(stall.kind, FindingKind::microtask_starvation);
  EXPECT_NE(stall.summary.find("80% of the time"), std::string::npos) << stall.summary;
  EXPECT_EQ(chain_and_then(0s, {rejections}).kind, FindingKind::long_callback);
  EXPECT_EQ(chain_and_then(1s, {listener, rejections}).kind, FindingKind::long_callback);
}

TEST(Verdict, LongJobsAreNotStarvation) {
  const std::vector<std::function<StallSample(Duration)>> looks{
      still,
      [](Duration) { return StallSample{}; },
      [](Duration at) { return StallSample{.tick_mark = 0, .ticks_queued = at.count()}; },
      [](Duration at) { return StallSample{.tick_mark = at / 340ms}; },
      [](Duration at) { return ticking(std::min<Duration>(at, 200ms)); },
      [](Duration at) { return ticking(at < 150ms ? at : at / 300ms * 1ns); },
      [](Duration at) { return at < 150ms ? ticking(at) : StallSample{}; }};
  for (const auto& look : looks) EXPECT_EQ(stall_of(1s, look).kind, FindingKind::long_callback);
}

TEST(Sampling, ALoopWithoutPhasesDoesNotHaveAllItsTimeOutside) {
  EventList list("python", Detail::sample);
  list.found();
  for (int turn = 0; turn < 10; ++turn)
    list.pass(10ms).add(LoopSampled{
        .span = 10ms, .polled = true, .phase = turn == 9 ? std::optional(Phase::outside) : std::nullopt});
  const LoopReport loop = list.end().analyse().loops.at(0);
  EXPECT_EQ(loop.phases.at(static_cast<std::size_t>(Phase::outside)).total, 10ms);
  EXPECT_EQ(loop.phases.at(static_cast<std::size_t>(Phase::timers)).total, std::nullopt);
}

TEST(Faults, TwoBlockingCallsOfOneFunctionStayApart) {
  const auto at_line = [](FindingKind kind, std::uint32_t line) {
    return Finding{.kind = kind, .culprit = Culprit{{.function = "serve", .line = line, .start_line = 1}}};
  };
  EXPECT_EQ(
      faults_in({at_line(FindingKind::blocking_call, 4), at_line(FindingKind::blocking_call, 7)}).size(), 2U);
  EXPECT_EQ(
      faults_in({at_line(FindingKind::long_callback, 4), at_line(FindingKind::long_callback, 7)}).size(), 1U);
}

}  // namespace
}  // namespace loopscope::trace
