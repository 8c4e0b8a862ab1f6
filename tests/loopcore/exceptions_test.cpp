#include "tests/loopcore/fixture.hpp"

namespace loopcore {

using Exceptions = LoopTest;

TEST_F(Exceptions, ComeOutOfRunAndNothingElseIsLost) {
  loop.set_immediate([&] {
    loop.next_tick(says("tick"));
    loop.next_tick(throws("from a tick"));
    loop.queue_microtask(says("microtask"));
    throw std::runtime_error("from an immediate");
  });
  loop.set_immediate(says("second"));
  EXPECT_EQ(run_to_exception(), "from an immediate");
  EXPECT_EQ(loop.phase(), Phase::outside);
  EXPECT_EQ(run_to_exception(), "from a tick");
  EXPECT_FALSE(loop.run());
  EXPECT_EQ(log, "tick microtask second");
}

TEST_F(Exceptions, LeaveARepeatingCallbackInPlace) {
  const Handle interval = loop.set_interval(1ms, throws("again"));
  EXPECT_EQ(run_to_exception(), "again");
  EXPECT_EQ(run_to_exception(), "again");
}

TEST_F(Exceptions, LoseNoEventOfTheSamePoll) {
  Pipe pipe = make_pipe(loop);
  pipe.writer.write("x");
  pipe.writer.close();
  pipe.reader.read(throws("read"), [&](auto) { say("end"); });
  const auto before = pool_stats().finished;
  queue_work(
      loop, [] {}, throws("job"));
  queue_work(
      loop, [] {}, throws("job"));
  wait_until([&] { return pool_stats().finished == before + 2; });
  EXPECT_EQ(run_to_exception(), "read");
  EXPECT_EQ(run_to_exception(), "job");
  EXPECT_EQ(run_to_exception(), "job");
  loop.run();
  EXPECT_EQ(log, "end");
}

TEST_F(Exceptions, GoToTheHandlerAndTheLoopCarriesOn) {
  loop.on_uncaught([&](const std::exception_ptr& exception) { say(message_of(exception)); });
  loop.next_tick(throws("tick"));
  Promise<>::resolved().then(throws("rejection"));
  loop.set_immediate([&] {
    queue_work(loop, throws("work"), {});
    throw std::runtime_error("immediate");
  });
  EXPECT_FALSE(loop.run());
  EXPECT_EQ(log, "tick rejection immediate work");
}

TEST_F(Exceptions, OfTheHandlerComeOutOfRun) {
  loop.on_uncaught(throws("handler"));
  loop.set_immediate(throws("immediate"));
  EXPECT_EQ(run_to_exception(), "handler");
}

TEST_F(Exceptions, RejectionIsUncaughtUnlessHandledWithinTheDrain) {
  const auto saved = Promise<>::resolved().then(throws("saved"));
  loop.queue_microtask([&] { loop.next_tick([&] { saved.catch_([&](auto&&) { say("caught"); }); }); });
  loop.run();
  EXPECT_EQ(log, "caught");
  Promise<>::resolved().then(throws("lost")).then(says("skipped"));
  EXPECT_EQ(run_to_exception(), "lost");
  EXPECT_FALSE(loop.run());
}

}  // namespace loopcore
