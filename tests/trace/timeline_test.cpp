#include "trace/analysis/timeline/timeline.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "trace/analysis/timeline/sample_tracks.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr ThreadId process{7, 0};
constexpr ThreadId loop{7, 7};
constexpr ThreadId pool_thread{7, 9};

/// Keeps slices as "name begin-end", in nanoseconds, in the order in which they ended.
class TimelineTest : public testing::Test, public TimelineSink {
 protected:
  void at(std::int64_t time, ThreadId thread, const Payload& payload) {
    timeline.on_event({Time(time), thread, payload});
  }

  void on_process(std::int32_t, std::string_view) override {}
  void on_track(ThreadId track, TrackKind, std::string_view name) override { names[track] = name; }
  void on_loss(Time, const Lost& lost) override { losses += lost.count; }
  void on_counter(ThreadId, std::string_view name, Time time, double value) override {
    counters.push_back(fmt::format("{}={} at {}", name, value, time.count()));
  }
  void on_slice(ThreadId track, const Slice& slice) override {
    std::string text = fmt::format("{} {}-{}", slice.name, slice.begin.count(), slice.end.count());
    if (slice.unfinished) text += " unfinished";
    if (slice.flow.id != 0) {
      text += fmt::format(" {}#{}{}", slice.flow.in ? ">" : "", slice.flow.id, slice.flow.out ? ">" : "");
    }
    slices[track].push_back(text);
  }

  Timeline timeline{*this};
  std::map<ThreadId, std::string> names;
  std::map<ThreadId, std::vector<std::string>> slices;
  std::vector<std::string> counters;
  std::uint64_t losses = 0;
};

TEST_F(TimelineTest, AReadingThatRacesWithAJobDoesNotCountItTwice) {
  at(0, process, PoolSampled{.size = 4});
  at(10, loop, JobSubmitted{1, "zlib"});
  at(20, process, PoolSampled{.size = 4, .busy = 1});
  at(21, pool_thread, JobStarted{1});
  at(30, pool_thread, JobFinished{});
  EXPECT_THAT(counters, ElementsAre("queued=0 at 0", "busy=0 at 0", "queued=1 at 10", "queued=0 at 21",
                                    "busy=1 at 21", "busy=0 at 30"));
}

TEST_F(TimelineTest, NestsDrainsInCallbacksInPhases) {
  at(0, loop, LoopFound{"main", Phase::timers});
  at(10, loop, CallbackBegan{"tick"});
  at(20, loop, DrainBegan{Queue::microtask});
  at(30, loop, DrainEnded{});
  at(40, loop, CallbackBegan{"tock"});
  at(50, loop, PhaseBegan{Phase::check});
  at(60, {}, RecordingEnded{});
  timeline.finish({});
  EXPECT_EQ(names[loop], "main loop");
  EXPECT_THAT(slices[loop], ElementsAre("microtasks 20-30", "tick 10-40", "tock 40-50", "timers 0-51",
                                        "check 51-60 unfinished"));
}

TEST_F(TimelineTest, PollingEndsTheWaitButNotThePollPhase) {
  at(0, loop, PhaseBegan{Phase::poll_wait});
  at(10, loop, Polled{1});
  at(20, loop, CallbackBegan{"read"});
  at(30, loop, Polled{0});
  at(40, loop, LoopEnded{});
  EXPECT_THAT(slices[loop], ElementsAre("poll_wait 0-10", "read 20-30", "poll 10-40 unfinished"));
}

TEST_F(TimelineTest, SimultaneousEventsGiveDistinctBeginningsAndNoEmptySlice) {
  at(5, loop, PhaseBegan{Phase::idle});
  at(5, loop, PhaseBegan{Phase::prepare});
  at(5, loop, CallbackBegan{"a"});
  at(5, loop, CallbackEnded{});
  at(50, loop, PhaseBegan{Phase::poll});
  EXPECT_THAT(slices[loop], ElementsAre("idle 5-6", "a 7-8", "prepare 6-50"));
}

TEST_F(TimelineTest, AnEndWithoutItsBeginningEndsNothing) {
  at(0, loop, DrainBegan{Queue::microtask});
  at(10, loop, CallbackEnded{});
  at(20, loop, JobCallbackEnded{});
  at(30, loop, DrainEnded{});
  EXPECT_THAT(slices[loop], ElementsAre("microtasks 0-30"));
}

TEST_F(TimelineTest, EachUseOfAJobIdGetsItsOwnFlow) {
  at(0, loop, JobSubmitted{1, "fs.stat"});
  at(0, pool_thread, JobStarted{1});
  at(5000, pool_thread, JobFinished{});
  at(6000, loop, JobCallbackBegan{1});
  at(6100, loop, JobSubmitted{1, "zlib"});
  at(6200, loop, JobCallbackEnded{});
  at(7000, loop, JobCallbackBegan{1});
  at(8000, loop, JobCallbackEnded{});
  EXPECT_EQ(names[pool_thread], "pool thread");
  EXPECT_THAT(slices[pool_thread], ElementsAre("fs.stat 1-5000 >#1>"));
  EXPECT_THAT(slices[loop], ElementsAre("submit fs.stat 0-1000 #1>", "submit zlib 6100-6200 #2>",
                                        "fs.stat callback 6000-6201 >#1", "zlib cancelled 7000-8000 >#2"));
}

TEST_F(TimelineTest, AJobFromBeforeTracingStartsItsFlowAtItsRun) {
  at(10, pool_thread, JobStarted{1});
  at(20, pool_thread, JobFinished{});
  at(30, loop, JobCallbackBegan{1});
  at(40, loop, JobCallbackEnded{});
  EXPECT_THAT(slices[pool_thread], ElementsAre("job 10-20 #1>"));
  EXPECT_THAT(slices[loop], ElementsAre("job callback 30-40 >#1"));
}

TEST_F(TimelineTest, ALossLeavesAGapAndNoArrowAcrossIt) {
  at(0, loop, PhaseBegan{Phase::timers});
  at(10, loop, JobSubmitted{1, "fs.stat"});
  at(20, loop, QueueDepth{Queue::timers, 1});
  at(9000, {}, Lost{Loss::events, 4});
  at(9100, loop, JobCallbackBegan{1});
  at(9200, loop, JobCallbackEnded{});
  EXPECT_EQ(losses, 4);
  EXPECT_THAT(slices[loop],
              ElementsAre("submit fs.stat 10-20 #1>", "timers 0-21 unfinished", "job callback 9100-9200"));
}

TEST_F(TimelineTest, LostStackSamplesCutNothing) {
  at(0, loop, PhaseBegan{Phase::timers});
  at(10, {}, Lost{Loss::stack_samples, 1});
  at(20, loop, PhaseBegan{Phase::poll});
  EXPECT_THAT(slices[loop], ElementsAre("timers 0-20"));
}

TEST_F(TimelineTest, MergesLikeSamplesAndMarksThemEstimated) {
  at(0, process, DetailChanged{Detail::sample});
  at(0, loop, LoopFound{"main", Phase::poll});
  at(100, loop, LoopSampled{100ns, 100ns, true});
  at(200, loop, LoopSampled{100ns, 100ns, true});
  at(300, loop, LoopSampled{100ns, 25ns, true});
  at(400, loop, LoopSampled{100ns, 0ns, false, {}, Phase::timers});
  at(450, process, DetailChanged{Detail::phases});
  at(500, loop, PhaseBegan{Phase::check});
  EXPECT_THAT(slices[loop], ElementsAre("poll_wait (estimated) 0-200", "75% busy (estimated) 200-300",
                                        "timers (estimated) 300-400"));
  EXPECT_THAT(counters, ElementsAre("busy % (estimated)=0 at 0", "busy % (estimated)=75 at 200",
                                    "busy % (estimated)=100 at 300", "busy % (estimated)=0 at 450"));
}

TEST_F(TimelineTest, NamesASampledStretchByItsMeanBusyShare) {
  at(0, process, DetailChanged{Detail::sample});
  at(100, loop, LoopSampled{100ns, 97ns, true});
  at(400, loop, LoopSampled{300ns, 267ns, true});
  at(500, loop, LoopSampled{100ns, 4ns, true});
  at(600, loop, LoopSampled{100ns, 0ns, true});
  at(700, loop, LoopSampled{100ns, 0ns, false});
  timeline.finish({});
  EXPECT_THAT(slices[loop], ElementsAre("9% busy (estimated) 0-400", "98% busy (estimated) 400-600",
                                        "not polling (estimated) 600-700"));
}

TEST_F(TimelineTest, CountersSendChangesAndEndWithTheirProcess) {
  at(0, process, PoolSampled{4, 4, 0});
  at(10, process, PoolSampled{4, 4, 2});
  at(20, process, ProcessEnded{});
  EXPECT_THAT(counters, ElementsAre("queued=0 at 0", "busy=4 at 0", "queued=2 at 10", "busy=0 at 20",
                                    "queued=0 at 20"));
}

TEST_F(TimelineTest, OverlappingFindingsTakeSeparateTracks) {
  const std::vector<Finding> findings{
      {.kind = FindingKind::pool_saturation, .thread = loop, .start = 0ns, .duration = 50ns},
      {.kind = FindingKind::long_callback, .thread = loop, .start = 40ns, .duration = 30ns},
      {.kind = FindingKind::long_callback, .thread = loop, .start = 80ns, .duration = 10ns, .ongoing = true}};
  timeline.finish(findings);
  const ThreadId first{7, Timeline::first_findings_tid};
  const ThreadId second{7, first.tid + 1};
  EXPECT_THAT(slices[first], ElementsAre("pool_saturation 0-50", "long_callback 80-90 unfinished"));
  EXPECT_THAT(slices[second], ElementsAre("long_callback 40-70"));
}

TEST_F(TimelineTest, CountsJobsPastItsLimit) {
  for (JobId job = 0; job < Timeline::most_jobs + 3; ++job) at(0, loop, JobSubmitted{job, "zlib"});
  EXPECT_EQ(timeline.jobs_not_followed(), 3);
}

TEST_F(TimelineTest, DrawsAFindingsSamplesUnderIt) {
  ProfileBuilder stacks;
  stacks.add(10ns, 10ns, {{"a"}, {"outer"}});
  stacks.add(20ns, 10ns, {{"b"}, {"outer"}});
  const std::vector<Finding> findings{
      {.thread = loop, .duration = 100ns, .profile = std::make_shared<Profile>(stacks.profile())}};
  timeline.finish(findings);
  EXPECT_THAT((slices[{7, Timeline::first_findings_tid}]),
              ElementsAre("a 11-20", "b 20-40", "outer 10-41", "long_callback 0-100"));
}

/// Keeps slices as "name begin-end", in whole milliseconds.
class SampleTracksTest : public TimelineTest {
 protected:
  void on_slice(ThreadId track, const Slice& slice) override {
    slices[track].push_back(fmt::format("{} {}-{}", slice.name, slice.begin / 1ms, slice.end / 1ms));
  }

  static Event sample(Time taken, Duration weight, Stack stack, ThreadId thread = loop) {
    return {taken, thread, StackSample{Activity::javascript, weight, std::move(stack)}};
  }

  void draw(const std::vector<Event>& events, Window window = {}) {
    SampleTracks tracks(*this, window);
    for (const Event& event : events) tracks.on_event(event);
    tracks.finish();
  }

  const ThreadId first{7, SampleTracks::first_tid};
};

TEST_F(SampleTracksTest, JoinsTheCallsOfSamplesThatTouchAndLeavesGapsElsewhere) {
  draw({sample(20ms, 10ms, {{"a", "", 1}, {"outer"}}), sample(30500us, 10ms, {{"a", "", 2}, {"outer"}}),
        sample(40ms, 10ms, {{"b"}, {"outer"}}), sample(100ms, 5ms, {{"outer"}}), sample(105ms, 5ms, {})});
  EXPECT_EQ(names[first], "loop 7 samples");
  EXPECT_THAT(slices[first],
              ElementsAre("a 10-30", "b 30-40", "outer 10-40", "outer 95-100", "(no stack) 100-105"));
}

TEST_F(SampleTracksTest, DrawsOnlyWhatIsInTheWindow) {
  draw({sample(10ms, 10ms, {{"before"}}), sample(20ms, 10ms, {{"a"}}), sample(24ms, 10ms, {{"b"}}),
        sample(25ms, 1ms, {{"after"}})},
       {15ms, 25ms});
  EXPECT_THAT(slices[first], ElementsAre("a 15-20", "b 20-25"));
}

TEST_F(SampleTracksTest, EndsATrackWithItsLoopOrProcess) {
  SampleTracks tracks(*this);
  tracks.on_event(sample(10ms, 10ms, {{"a"}}));
  tracks.on_event(sample(10ms, 10ms, {{"b"}}, {7, 8}));
  tracks.on_event({50ms, loop, LoopEnded{}});
  EXPECT_THAT(slices, ElementsAre(testing::Pair(first, ElementsAre("a 0-10"))));
  tracks.on_event({60ms, process, ProcessEnded{}});
  EXPECT_THAT((slices[{7, first.tid + 1}]), ElementsAre("b 0-10"));
}

TEST_F(SampleTracksTest, NestsNoDeeperThanPerfettoDoes) {
  draw({sample(10ms, 10ms, Stack(600, {"deep"}))});
  EXPECT_EQ(slices[first].size(), SampleTracks::most_frames);
}

}  // namespace
}  // namespace loopscope::trace
