#include <algorithm>
#include <map>
#include <random>

#include "loopcore/internal/core.hpp"
#include "tests/loopcore/fixture.hpp"

namespace loopcore {

using Phases = LoopTest;

TEST_F(Phases, RunInLibuvsOrder) {
  Pipe pipe = make_pipe(loop);
  pipe.writer.write("x", says_phase("written"));
  pipe.reader.read(says_phase("read"));
  const Handle idle = loop.on_idle(says_phase("idle"));
  const Handle prepare = loop.on_prepare(says_phase("prepare"));
  const Handle check = loop.on_check(says_phase("handle"));
  loop.set_immediate(says_phase("immediate"));
  Handle().close(says_phase("closed"));
  loop.set_timeout(0ms, says_phase("timeout"));
  loop.next_tick(says_phase("tick"));
  let_pass(1ms);
  EXPECT_TRUE(loop.run(RunMode::once));
  EXPECT_EQ(log,
            "tick@startup written@pending idle@idle prepare@prepare read@poll immediate@check handle@check "
            "closed@close timeout@timers");
  EXPECT_EQ(loop.phase(), Phase::outside);
}

TEST_F(Phases, TimersThatAreDueRunBeforeTheFirstIteration) {
  loop.set_immediate(says("immediate"));
  loop.set_timeout(0ms, says("timeout"));
  let_pass(1ms);
  EXPECT_FALSE(loop.run());
  EXPECT_EQ(log, "timeout immediate");
}

TEST_F(Phases, ImmediateBeatsTimeoutFromAnIoCallback) {
  fs::stat(loop, "/", [&](auto&&) {
    loop.set_timeout(0ms, says("timeout"));
    loop.set_immediate(says("immediate"));
    let_pass(1ms);
  });
  loop.run();
  EXPECT_EQ(log, "immediate timeout");
}

TEST_F(Phases, TicksThenMicrotasksDrainAfterEachCallback) {
  loop.set_immediate([&] {
    loop.queue_microtask([&] {
      say("micro1");
      loop.next_tick(says("late-tick"));
      loop.queue_microtask(says("micro2"));
    });
    loop.next_tick([&] { loop.next_tick(says("tick")); });
  });
  loop.set_immediate(says("second"));
  loop.run();
  EXPECT_EQ(log, "tick micro1 micro2 late-tick second");
}

TEST_F(Phases, TicksHaveNoLimit) {
  int left = 100'000;
  Callback again = [&] {
    if (--left > 0) loop.next_tick([&] { again(); });
  };
  again();
  loop.run();
  EXPECT_EQ(left, 0);
  EXPECT_EQ(loop.stats().iterations, 0);
}

TEST_F(Phases, NestedImmediateWaitsForTheNextIteration) {
  loop.set_immediate([&] { loop.set_immediate(says("nested")); });
  EXPECT_TRUE(loop.run(RunMode::no_wait));
  EXPECT_EQ(log, "");
  EXPECT_FALSE(loop.run(RunMode::no_wait));
  EXPECT_EQ(log, "nested");
}

TEST_F(Phases, PollSleepsOnlyWhenNothingWaits) {
  const Handle distant = loop.set_timeout(1h, says("never"));
  loop.run(RunMode::no_wait);
  loop.set_immediate(says("immediate"));
  loop.run(RunMode::once);
  Handle idle = loop.on_idle(says("idle"));
  loop.run(RunMode::once);
  idle.close(says("closed"));
  loop.run(RunMode::once);
  EXPECT_EQ(loop.stats().of(Phase::poll_wait).total, 0ns);
  loop.set_timeout(50ms, [&] { loop.stop(); });
  loop.run();
  EXPECT_EQ(log, "immediate idle closed");
  EXPECT_LE(loop.stats().iterations, 6);
}

TEST_F(Phases, StopFinishesTheIterationAndTheLoopRunsAgain) {
  loop.set_immediate([&] {
    loop.stop();
    loop.set_immediate(says("later"));
  });
  loop.set_immediate(says("same"));
  EXPECT_TRUE(loop.run());
  EXPECT_EQ(log, "same");
  EXPECT_FALSE(loop.run());
  EXPECT_EQ(log, "same later");
}

TEST_F(Phases, WhatIsUnreferencedRunsButHoldsNothing) {
  loop.set_timeout(1h, says("never")).unref();
  Handle prepare = loop.on_prepare(says("prepare"));
  prepare.unref();
  prepare.unref();
  EXPECT_FALSE(loop.is_alive());
  prepare.ref();
  EXPECT_TRUE(loop.is_alive());
  prepare.unref();
  loop.set_immediate(says("immediate"));
  EXPECT_FALSE(loop.run());
  EXPECT_EQ(log, "prepare immediate");
}

TEST_F(Phases, StatsGiveTimeCountsAndDepths) {
  loop.set_immediate([] { let_pass(5ms); });
  loop.set_immediate([] {});
  loop.set_timeout(1h, [] {}).unref();
  loop.next_tick([] {});
  EXPECT_EQ(loop.stats().depths, (std::array<std::uint32_t, 7>{1, 0, 2, 1, 0, 0, 0}));
  loop.run();
  const LoopStats stats = loop.stats();
  EXPECT_GE(stats.of(Phase::check).total, 5ms);
  EXPECT_EQ(stats.of(Phase::check).longest, stats.of(Phase::check).total);
  EXPECT_EQ(stats.of(Phase::check).callbacks, 2);
  EXPECT_EQ(stats.ticks, 1);
  EXPECT_EQ(stats.iterations, 1);
  EXPECT_EQ(stats.depth(Queue::immediate), 0);
}

TEST_F(Phases, MisuseIsRefused) {
  EXPECT_THROW(Loop second, std::logic_error);
  EXPECT_EQ(&Loop::current(), &loop);
  EXPECT_THROW(loop.set_immediate({}), std::invalid_argument);
  std::thread([&] { EXPECT_THROW(loop.run(), std::logic_error); }).join();
  loop.set_immediate([&] { loop.run(); });
  EXPECT_THROW(loop.run(), std::logic_error);
}

TEST(Lifetime, HandlesMayOutliveTheLoop) {
  const auto witness = std::make_shared<int>();
  Handle idle;
  Ticket timer;
  Pipe pipe;
  {
    Loop loop;
    idle = loop.on_idle([witness] {});
    timer = loop.set_timeout(1h, [witness] {});
    pipe = make_pipe(loop);
    pipe.reader.read([witness](auto) {});
    loop.next_tick([witness] {});
    delay(loop, 1h).then([witness] {});
    queue_work(
        loop, [witness] {}, [witness](auto&&) { FAIL(); });
  }
  EXPECT_EQ(witness.use_count(), 1);
  EXPECT_FALSE(idle.is_open());
  EXPECT_FALSE(timer.cancel());
  EXPECT_THROW(pipe.writer.write("x"), std::logic_error);
}

using Timers = LoopTest;

TEST_F(Timers, EqualDelaysAreFirstInFirstOutAndZeroMeansOneMillisecond) {
  const auto began = std::chrono::steady_clock::now();
  loop.set_timeout(1ms, says("a"));
  loop.set_timeout(0ms, says("b"));
  loop.set_timeout(-5ms, says("c"));
  loop.set_timeout(Duration::max(), says("never")).unref();
  loop.set_timeout(3ms, says("d"));
  loop.run();
  EXPECT_EQ(log, "a b c d");
  EXPECT_GE(std::chrono::steady_clock::now() - began, 3ms);
}

TEST_F(Timers, CancelWorksOnceAndWithinThePhase) {
  Ticket second;
  const Ticket first = loop.set_timeout(1ms, [&] { EXPECT_TRUE(second.cancel()); });
  second = loop.set_timeout(1ms, says("cancelled"));
  { const Handle scoped = loop.set_timeout(1ms, says("out of scope")); }
  let_pass(1ms);
  loop.run();
  EXPECT_EQ(log, "");
  EXPECT_FALSE(first.cancel());
  EXPECT_FALSE(second.cancel());
}

TEST_F(Timers, IntervalRepeatsUntilItDestroysItsOwnHandle) {
  Handle interval;
  interval = loop.set_interval(
      1ms, [&, word = std::string("a word too long for a small string"), count = 0]() mutable {
        if (++count < 3) return;
        interval = {};
        say(word);
      });
  loop.run();
  EXPECT_EQ(log, "a word too long for a small string");
  EXPECT_EQ(loop.stats().of(Phase::timers).callbacks, 3);
}

TEST_F(Timers, HeapAgreesWithAMultimap) {
  std::mt19937 random(1);
  detail::TimerHeap heap;
  std::multimap<std::uint64_t, detail::Task*> model;
  for (int step = 0; step < 6000 || !model.empty(); ++step) {
    if (step < 6000 && (model.empty() || random() % 3 != 0)) {
      auto* task = static_cast<detail::Task*>(loop.core().schedule(detail::TaskKind::idle, [] {}, {}));
      heap.push(*task, model.emplace(random() % 50, task)->first);
    } else {
      const auto victim =
          random() % 2 ? model.begin() : model.lower_bound(random() % (model.rbegin()->first + 1));
      heap.remove(*victim->second);
      model.erase(victim);
    }
    ASSERT_EQ(heap.size(), model.size());
    ASSERT_TRUE(model.empty() || &heap.first() == model.begin()->second);
  }
}

struct Cap : LoopTest {
  Cap() : LoopTest({.max_callbacks_per_phase = 2}) {}

  void run_marking_iterations() {
    while (loop.run(RunMode::once)) say("|");
  }
};

TEST_F(Cap, LeavesTheRestOfEachPhaseForTheNextIteration) {
  for (const char* name : {"1", "2", "3"}) {
    loop.set_timeout(1ms, says(std::string("t") + name));
    loop.set_immediate(says(std::string("i") + name));
    Handle().close(says(std::string("c") + name));
    loop.next_tick(says(name));
  }
  let_pass(1ms);
  run_marking_iterations();
  EXPECT_EQ(log, "1 2 3 i1 i2 c1 c2 t1 t2 | i3 c3 t3");
}

TEST_F(Cap, HoldsForFinishedJobs) {
  const auto before = pool_stats().finished;
  for (int job = 0; job < 5; ++job)
    queue_work(
        loop, [] {}, [&](auto&&) { say("j"); });
  wait_until([&] { return pool_stats().finished == before + 5; });
  run_marking_iterations();
  EXPECT_EQ(log, "j j | j j | j");
}

TEST_F(Cap, StarvesNoHandleAndNoDescriptor) {
  std::vector<Pipe> pipes(3);
  std::vector<Handle> handles;
  for (const int index : {0, 1, 2}) {
    handles.push_back(loop.on_idle(says("idle" + std::to_string(index))));
    pipes[index] = make_pipe(loop);
    pipes[index].writer.write("x");
    pipes[index].reader.read([&, index](auto) {
      say("read" + std::to_string(index));
      pipes[index].writer.write("x");
    });
  }
  loop.run(RunMode::once);
  loop.run(RunMode::once);
  EXPECT_EQ(log, "idle0 idle1 read0 read1 idle2 idle0 read2 read0");
}

}  // namespace loopcore
