#include "loopcore/recorder/recorder.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "loopcore/journal.hpp"
#include "tests/loopcore/fixture.hpp"

namespace loopcore {

namespace trace = loopscope::trace;

struct Recording : LoopTest, trace::EventSink {
  void on_event(const trace::Event& event) override {
    events.push_back(event);
    if (hear) hear(event);
  }

  template <class Payload>
  std::vector<Payload> all() const {
    std::vector<Payload> found;
    for (const trace::Event& event : events) {
      if (const auto* payload = std::get_if<Payload>(&event.payload)) found.push_back(*payload);
    }
    return found;
  }

  std::vector<trace::Event> events;
  std::function<void(const trace::Event&)> hear;  ///< on the recorder's thread
};

TEST_F(Recording, NamesCallbacksAndMergesThreadsInOrderOfTime) {
  Recorder recorder(*this);
  const int line = __LINE__ + 1;
  loop.set_immediate([] {});
  loop.run();
  std::thread([] {
    Loop worker;
    fs::stat(worker, "/", [](const auto&) {});
    worker.run();
  }).join();
  recorder.stop();

  EXPECT_TRUE(std::holds_alternative<trace::RecordingBegan>(events.front().payload));
  EXPECT_TRUE(std::holds_alternative<trace::RecordingEnded>(events.back().payload));
  EXPECT_TRUE(std::ranges::is_sorted(events, {}, &trace::Event::time));
  EXPECT_EQ(all<trace::LoopFound>().size(), 2);
  EXPECT_EQ(all<trace::LoopEnded>().size(), 1);
  EXPECT_EQ(all<trace::JobStarted>().size(), 1);
  EXPECT_EQ(all<trace::JobSubmitted>().at(0).kind, "fs.stat");
  EXPECT_TRUE(all<trace::CallbackBegan>().at(0).name.ends_with(
      "TestBody (recorder_test.cpp:" + std::to_string(line) + ")"));
}

TEST_F(Recording, SaysWhereAHeldLoopSleepsWhileItDoes) {
  std::promise<void> noticed;
  hear = [&, is_first = true](const trace::Event& event) mutable {
    if (all<trace::Blocked>().empty() || !std::holds_alternative<trace::StackSample>(event.payload)) return;
    if (std::exchange(is_first, false)) noticed.set_value();
  };
  const int line = __LINE__ + 1;
  loop.set_immediate([&] { noticed.get_future().wait(); });
  Recorder recorder(*this);
  loop.run();
  recorder.stop();
  EXPECT_EQ(all<trace::Blocked>().at(0).syscall, "futex");
  EXPECT_EQ(all<trace::StackSample>().at(0).stack.at(0).line, line);
}

TEST_F(Recording, SeesATimerHeldUpByAnotherOfItsPhase) {
  Recorder recorder(*this);
  loop.set_timeout(1ms, [] { let_pass(50ms); });
  loop.set_timeout(1ms, [] {});
  let_pass(1ms);
  loop.run();
  recorder.stop();
  EXPECT_GE(all<trace::TimerFired>().at(1).late, 50ms);
}

TEST_F(Recording, CountsWhatASlowSinkLoses) {
  std::promise<void> overrun;
  hear = [done = overrun.get_future().share()](const trace::Event&) { done.wait(); };
  loop.run();
  Recorder recorder(*this);
  // An empty run leaves two records.
  for (std::size_t run = 0; run < journal::ring_capacity / 2 + 5; ++run) loop.run();
  overrun.set_value();
  recorder.stop();
  EXPECT_EQ(all<trace::Lost>().at(0).count, 10);
}

TEST_F(Recording, IsOneAtATimeAndGivesBackTheSinksException) {
  hear = throws("disk full");
  Recorder first(*this);
  EXPECT_THROW(Recorder{*this}, std::logic_error);
  EXPECT_THROW(first.stop(), std::runtime_error);
  hear = {};
  Recorder(*this).stop();
  EXPECT_EQ(all<trace::RecordingEnded>().size(), 1);
}

}  // namespace loopcore
