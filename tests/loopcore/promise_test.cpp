#include "tests/loopcore/fixture.hpp"

namespace loopcore {

/// Each order here is the one that Node prints for the same program.
struct Promises : LoopTest {
  /// Runs the loop beside a chain that counts the microtasks.
  std::string run_counting() {
    Promise<>::resolved().then(says("1")).then(says("2")).then(says("3")).then(says("4")).then(says("5"));
    loop.run();
    return log;
  }

  Promise<int> awaits_twice() {
    say("sync");
    const int first = co_await Promise<int>::resolved(20);
    say("a");
    const int second = co_await Promise<int>::resolved(22);
    co_return first + second;
  }

  static Promise<int> returns_a_promise() { co_return Promise<int>::resolved(7); }

  Promise<> catches() {
    try {
      co_await delay(loop, 1ms).then(throws("late"));
    } catch (const std::exception& error) {
      say(error.what());
    }
    throw std::runtime_error("onward");
  }

  static Promise<> holds(std::shared_ptr<int> witness, Promise<> awaited) {
    co_await awaited;
    ++*witness;
  }

  auto says_number() {
    return [this](int number) { say("=" + std::to_string(number)); };
  }
};

TEST_F(Promises, ThenTakesOneMicrotask) {
  Promise<int>::resolved(1).then([](int number) { return number + 1; }).then(says_number());
  EXPECT_EQ(run_counting(), "1 =2 2 3 4 5");
}

TEST_F(Promises, ReturningAPromiseTakesTwoMore) {
  Promise<>::resolved().then([] { return Promise<int>::resolved(9); }).then(says_number());
  EXPECT_EQ(run_counting(), "1 2 3 =9 4 5");
}

TEST_F(Promises, FinallyTakesThreeAndKeepsTheValue) {
  Promise<int>::resolved(9).finally(says("finally")).then(says_number());
  EXPECT_EQ(run_counting(), "finally 1 2 3 =9 4 5");
}

TEST_F(Promises, RejectionPassesThenAndFinally) {
  Promise<int>::rejected(std::make_exception_ptr(std::runtime_error("no")))
      .then([](int number) { return number; })
      .finally([] {})
      .catch_([&](const std::exception_ptr& exception) {
        say(message_of(exception));
        return 0;
      });
  EXPECT_EQ(run_counting(), "1 2 3 4 no 5");
}

TEST_F(Promises, AwaitTakesOneAndTheCoroutineStartsAtOnce) {
  awaits_twice().then(says_number());
  EXPECT_EQ(run_counting(), "sync a 1 2 =42 3 4 5");
}

TEST_F(Promises, CoroutineThatReturnsAPromiseFollowsIt) {
  returns_a_promise().then(says_number());
  EXPECT_EQ(run_counting(), "1 2 =7 3 4 5");
}

TEST_F(Promises, ExceptionsCrossCoAwait) {
  catches().catch_([&](const std::exception_ptr& exception) { say(message_of(exception)); });
  loop.run();
  EXPECT_EQ(log, "late onward");
}

TEST_F(Promises, FinallyWaitsForItsPromiseAndYieldsToItsFailure) {
  Promise<>::resolved()
      .finally([&] { return delay(loop, 1ms).then(throws("cleanup")); })
      .then(says("skipped"));
  EXPECT_EQ(run_to_exception(), "cleanup");
  EXPECT_EQ(log, "");
}

TEST_F(Promises, FirstOutcomeWinsAndReachesEveryReactionInOrder) {
  const Resolver<std::string> resolver;
  for (const char* name : {"a", "b", "c"})
    resolver.promise().then([this, name](const std::string& value) { say(name + value); });
  resolver.resolve("1");
  resolver.resolve("2");
  resolver.reject(std::make_exception_ptr(0));
  loop.run();
  EXPECT_EQ(log, "a1 b1 c1");
}

TEST_F(Promises, ValuesNeedNotBeCopyable) {
  Promise<std::unique_ptr<int>>::resolved(std::make_unique<int>(5))
      .finally([] {})
      .then([](std::unique_ptr<int>& value) { return *value; })
      .then(says_number());
  loop.run();
  EXPECT_EQ(log, "=5");
}

TEST_F(Promises, FollowingItselfIsARejection) {
  const Resolver<> resolver;
  resolver.follow(resolver.promise());
  EXPECT_THROW(loop.run(), std::logic_error);
}

TEST_F(Promises, WhatCanNeverSettleIsFreedHoweverLongItsChain) {
  const auto witness = std::make_shared<int>();
  {
    const Resolver<> never;
    Promise<> chain = never.promise();
    for (int link = 0; link < 100'000; ++link) chain = chain.then([] {});
    holds(witness, chain);
    EXPECT_EQ(witness.use_count(), 2);
  }
  const Promise<> abandoned = Resolver<>().promise();
  holds(witness, abandoned);
  EXPECT_EQ(witness.use_count(), 1);
  EXPECT_EQ(*witness, 0);
}

}  // namespace loopcore
