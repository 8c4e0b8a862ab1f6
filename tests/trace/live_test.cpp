// What the live verbs make of a stream: gauges, and the last seconds.
#include <gtest/gtest.h>

#include "tests/support/event_list.hpp"
#include "trace/analysis/state/meter.hpp"
#include "trace/recording/recent_events.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;
using testing_support::EventList;

EventList& turn(EventList& list, Duration busy, Duration waiting) {
  return list.add(Polled{}).phase(Phase::timers, busy).phase(Phase::poll_wait, waiting).add(Heartbeat{});
}

void send_new(EventList& list, EventSink& sink) {
  for (const Event& event : std::exchange(list.events, {})) sink.on_event(event);
}

TEST(Meter, GivesEachIntervalItsOwnFigures) {
  EventList list;
  Analysis analysis;
  Meter meter;
  const auto measure = [&] {
    send_new(list, analysis);
    meter.update(analysis.status());
    return meter.loops().begin()->second;
  };
  turn(list.found(), 80ms, 20ms);
  EXPECT_NEAR(measure().utilization.value_or(0), 0.8, 1e-9);
  turn(list, 10ms, 90ms);
  const LoopGauge calm = measure();
  EXPECT_NEAR(calm.phase_shares[static_cast<std::size_t>(Phase::timers)], 0.1, 1e-9);
  EXPECT_NEAR(static_cast<double>(calm.delays.back().count()), 10e6, 0.1e6);
  list.add(Polled{}).pass(3s).add(Heartbeat{});
  EXPECT_EQ(measure().delays.back(), 3s);
  EXPECT_EQ(meter.status().ongoing.size(), 1U);
}

TEST(Analysis, CanForgetWhatIsOver) {
  EventList list;
  turn(list.found(), 200ms, 1ms).on(0, ProcessEnded{});
  int heard = 0;
  Analysis analysis([&](auto, const auto&) { ++heard; });
  analysis.forget_the_past();
  send_new(list, analysis);
  EXPECT_EQ(heard, 2);
  EXPECT_TRUE(analysis.report().findings.empty());
  EXPECT_TRUE(analysis.report().loops.empty());
}

TEST(RecentEvents, StartAStreamThatStandsAlone) {
  EventList list;
  list.found()
      .add(QueueDepth{Queue::timers, 7})
      .on(50, LoopFound{"worker", Phase::poll_wait})
      .on(50, LoopEnded{});
  for (int second = 0; second < 60; ++second) turn(list, 1ms, 999ms);
  turn(list, 300ms, 1ms);
  RecentEvents recent(2s);
  send_new(list, recent);
  Analysis analysis;
  const Time zero = recent.replay(analysis);
  const Report report = analysis.report();
  EXPECT_LT(report.duration, 4s);
  EXPECT_EQ(report.unix_time, zero);
  EXPECT_EQ(report.processes.at(0).command, "app");
  ASSERT_EQ(report.loops.size(), 1U);
  EXPECT_EQ(report.loops[0].queues[static_cast<std::size_t>(Queue::timers)].value_or(QueueReport{}).max, 7U);
  EXPECT_EQ(zero + report.findings.at(0).start, 60s);
}

TEST(RecentEvents, KeepAWorkersNameButNotAnAgeThatHasGoneStale) {
  struct : EventSink {
    void on_event(const Event& event) override {
      if (const auto* loop = std::get_if<LoopFound>(&event.payload)) found.push_back(*loop);
    }
    std::vector<LoopFound> found;
  } sink;
  EventList list;
  list.on(50, LoopFound{"worker", Phase::poll_wait, {}, 1s, "resize"}).pass(60s).add(Heartbeat{});
  RecentEvents recent(2s);
  send_new(list, recent);
  recent.replay(sink);
  EXPECT_EQ(sink.found, (std::vector{LoopFound{"worker", Phase::poll_wait, {}, {}, "resize"}}));
}

}  // namespace
}  // namespace loopscope::trace
