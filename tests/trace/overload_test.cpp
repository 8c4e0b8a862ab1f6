// loop_saturation, what it takes in, and the limits on a busy loop.
#include <gmock/gmock.h>

#include "tests/support/event_list.hpp"
#include "trace/analysis/gate/gate.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;
using ::testing::Each;
using ::testing::ElementsAre;
using testing_support::EventList;
using enum FindingKind;

/// A timed loop that goes through periods of load.
class Load {
 public:
  Load() { list.with_profile().found().pass(1s); }

  /// Iterations of 10 ms, which `serve` is busy for `share` of, and `log` for one in four of those.
  Load& busy(double share, Duration length) {
    const auto working = std::chrono::duration_cast<Duration>(10ms * share);
    for (int turn = 0; turn < length / 10ms; ++turn) {
      const Frame frame{turn % 4 == 0 ? "log" : "serve", "/a.js", 3, 1, Frame::Owner::user};
      list.add(Polled{}).pass(working).add(StackSample{Activity::javascript, working, {frame}, Phase::poll});
      list.phase(Phase::poll_wait, 10ms - working);
    }
    return *this;
  }
  /// Iterations of many short callbacks.
  Load& floods(int count, Duration length) {
    return stalls(count, length, [](Duration at) { return at.count(); });
  }
  Load& long_callbacks(int count, Duration length) {
    return stalls(count, length, [](Duration) { return 1; });
  }

  /// Iterations of many short callbacks that sleep, or that get a tenth of a CPU.
  Load& floods_off_cpu(int count, Duration length, bool asleep) {
    while (count-- > 0) {
      list.add(Polled{}).stuck(length, [&](Duration at) {
        return StallSample{.asleep = asleep, .cpu_time = list.now / 10, .callback_mark = at.count()};
      });
    }
    return *this;
  }

  std::vector<FindingKind> kinds() {
    report = list.phase(Phase::poll_wait, 1s).end().analyse();
    std::vector<FindingKind> found;
    found.reserve(report.findings.size());
    for (const Finding& finding : report.findings) found.push_back(finding.kind);
    return found;
  }

  EventList list;
  Report report;

 private:
  Load& stalls(int count, Duration length, const std::function<std::uint64_t(Duration)>& mark) {
    while (count-- > 0)
      list.add(Polled{}).stuck(length, [&](Duration at) { return StallSample{.callback_mark = mark(at)}; });
    return *this;
  }
};

TEST(Overload, IsASecondAtNinetyPercentWithItsCulpritAndShare) {
  Load load;
  ASSERT_THAT(load.busy(0.5, 2s).busy(0.95, 3s).busy(0.5, 2s).kinds(), ElementsAre(loop_saturation));
  const Finding& found = load.report.findings[0];
  EXPECT_EQ(found.start, 3s);
  EXPECT_NEAR(static_cast<double>(found.duration / 1ms), 3000, 10);
  EXPECT_FALSE(found.ongoing);
  EXPECT_EQ(found.phase, Phase::poll);
  EXPECT_NEAR(found.load.value_or(LoadEvidence{}).utilization, 0.95, 0.001);
  EXPECT_EQ(found.culprit.value_or(Culprit{}).frame.function, "serve");
  EXPECT_NEAR(found.culprit.value_or(Culprit{}).share, 0.75, 0.01);
  ASSERT_EQ(load.list.heard.size(), 2U);
  EXPECT_LT(load.list.heard[0].time, 4050ms);
}

TEST(Overload, IsNotALighterOrAShorterLoad) {
  EXPECT_THAT(Load().busy(0.88, 20s).kinds(), ElementsAre());
  EXPECT_THAT(Load().busy(1, 900ms).busy(0, 300ms).busy(1, 900ms).kinds(), ElementsAre());
}

TEST(Overload, OutlastsALullButNotARest) {
  EXPECT_THAT(Load().busy(1, 5s).busy(0, 200ms).busy(1, 5s).kinds(), ElementsAre(loop_saturation));
  EXPECT_THAT(Load().busy(1, 5s).busy(0, 400ms).busy(1, 5s).kinds(),
              ElementsAre(loop_saturation, loop_saturation));
}

TEST(Overload, IsFoundInASampledLoopAndAcrossAChangeOfDetail) {
  Load load;
  load.busy(1, 600ms).list.on(0, DetailChanged{Detail::sample});
  for (int turn = 0; turn < 60; ++turn)
    load.list.pass(10ms).add(LoopSampled{10ms, 500us, true, 3, Phase::poll});
  const Report report = load.list.end().analyse();
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].duration, 1200ms);
  EXPECT_TRUE(report.findings[0].ongoing && report.findings[0].estimated);
}

TEST(Overload, TakesInItsFloodsAndRevisesTheFirst) {
  Load load;
  ASSERT_THAT(load.floods(10, 180ms).floods(10, 90ms).floods(1, 250ms).kinds(), ElementsAre(loop_saturation));
  const LoadEvidence evidence = load.report.findings[0].load.value_or(LoadEvidence{});
  EXPECT_EQ(evidence.stalls, 11U);
  EXPECT_EQ(evidence.longest_stall, 250ms);
  const auto& heard = load.list.heard;
  ASSERT_EQ(heard.size(), 3U);
  EXPECT_EQ(heard[0].finding.kind, callback_flood);
  EXPECT_EQ(heard[1].moment, Analysis::Moment::revised);
  EXPECT_EQ(heard[1].finding.kind, loop_saturation);
  EXPECT_EQ(heard[2].finding.id, heard[0].finding.id);
}

TEST(Overload, LeavesOneOrTwoFloodsAsTheyAre) {
  EXPECT_THAT(Load().busy(1, 200ms).floods(1, 950ms).busy(1, 200ms).kinds(), ElementsAre(callback_flood));
  EXPECT_THAT(Load().floods(2, 600ms).kinds(), ElementsAre(callback_flood, callback_flood));
  EXPECT_THAT(Load().floods(3, 5s).kinds(), ElementsAre(callback_flood, callback_flood, callback_flood));
}

TEST(Overload, IsNotWhatOtherFindingsExplain) {
  Load stalling;
  for (int round = 0; round < 100; ++round) stalling.long_callbacks(1, 200ms).busy(1, 50ms);
  EXPECT_THAT(stalling.kinds(), Each(long_callback));

  Load spinning;
  spinning.busy(1, 200ms);
  for (int span = 0; span < 30; ++span) spinning.busy(1, 100ms).list.add(LoopAwake{100ms, 90ms, 5000, 0, 0});
  EXPECT_THAT(spinning.kinds(), ElementsAre(busy_spin));
}

TEST(Overload, HidesNoLongCallbackAndEndsWhereTheLoopGetsStuck) {
  EXPECT_THAT(Load().busy(1, 2s).long_callbacks(1, 150ms).busy(1, 2s).kinds(),
              ElementsAre(loop_saturation, long_callback));
  Load load;
  ASSERT_THAT(load.busy(1, 3s).long_callbacks(1, 10s).kinds(), ElementsAre(loop_saturation, long_callback));
  EXPECT_EQ(load.report.findings[0].duration, 3s);
}

/// How many findings and loops are over the limits.
std::pair<std::size_t, std::size_t> failures_of(Load load, const Limits& limits) {
  Gate gate(limits);
  for (const Event& event : load.list.end().events) gate.on_event(event);
  const Report report = gate.report();
  return {report.findings.size(), loops_over(limits, report).size()};
}

TEST(Gate, FailsAnOverloadOnlyWhenAsked) {
  using Failures = std::pair<std::size_t, std::size_t>;
  // With the second before it, that is 90% busy.
  const Load load = Load().floods(50, 180ms);
  EXPECT_EQ(failures_of(load, {}), Failures(0, 0));
  EXPECT_EQ(failures_of(load, {.kinds = {loop_saturation}}), Failures(1, 0));
  EXPECT_EQ(failures_of(load, {.kinds = {callback_flood}}), Failures(1, 0));
  EXPECT_EQ(failures_of(load, {.max_stall = 150ms}), Failures(1, 0));
  EXPECT_EQ(failures_of(load, {.max_stall = 200ms, .max_busy = 0.91, .max_delay = 185ms}), Failures(0, 0));
  EXPECT_EQ(failures_of(load, {.max_busy = 0.89}), Failures(0, 1));
  EXPECT_EQ(failures_of(load, {.max_delay = 170ms}), Failures(0, 1));
}

TEST(Gate, StillFailsOnTheKindsOfStallWithinAnOverload) {
  Load blocked = Load().floods_off_cpu(10, 400ms, /*asleep=*/true);
  EXPECT_EQ(failures_of(blocked, {}).first, 10U);
  EXPECT_THAT(blocked.kinds(), Each(blocking_call));

  Load starved = Load().floods_off_cpu(10, 400ms, /*asleep=*/false);
  EXPECT_EQ(failures_of(starved, {.kinds = {cpu_starved}}).first, 1U);
  EXPECT_EQ(failures_of(starved, {.kinds = {gc_pause}}).first, 0U);
  EXPECT_THAT(starved.kinds(), ElementsAre(loop_saturation));
}

TEST(Gate, CountsNeitherStartUpNorAShortLifeAsBusy) {
  EventList list;
  list.found(Phase::startup).pass(2s).add(Polled{}).pass(20ms).phase(Phase::outside, 2s).end();
  const Report report = list.analyse();
  EXPECT_TRUE(loops_over({.max_busy = 0.05}, report).empty());
  EXPECT_EQ(loops_over({.max_busy = 0.01}, report).size(), 1U);
}

}  // namespace
}  // namespace loopscope::trace
