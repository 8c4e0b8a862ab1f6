// A wait for the GIL, against a blocking call, a long callback and a saturated loop.
#include <gmock/gmock.h>

#include "tests/support/event_list.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing_support::EventList;
using enum FindingKind;

class GilRun {
 public:
  GilRun() { list_.with_profile().found().pass(1s); }

  /// One stall, with a sample for each letter: it waits for the GIL, runs, or sleeps in a read.
  GilRun& stall(std::string_view pattern, int rounds) {
    list_.add(Polled{});
    while (rounds-- > 0) {
      for (const char state : pattern) {
        if (state == 'r') cpu_time_ += 10ms;
        list_.pass(10ms).add(StallSample{.asleep = state != 'r', .cpu_time = cpu_time_});
        if (state != 'r') list_.add(Blocked{state == 'g' ? "futex" : "read"});
        list_.add(sample(state));
      }
    }
    list_.phase(Phase::poll_wait, 1s);
    return *this;
  }

  /// An iteration of 10 ms for each letter. The loop waits in its poll for a space.
  GilRun& turns(std::string_view pattern, int rounds) {
    while (rounds-- > 0) {
      for (const char state : pattern) {
        state == ' ' ? list_.phase(Phase::poll_wait, 10ms)
                     : list_.add(Polled{}).pass(10ms).add(sample(state));
      }
    }
    return *this;
  }

  std::vector<FindingKind> kinds() {
    findings = list_.phase(Phase::poll_wait, 1s).end().analyse().findings;
    std::vector<FindingKind> found(findings.size());
    std::ranges::transform(findings, found.begin(), &Finding::kind);
    return found;
  }
  std::string culprit() const { return findings.at(0).culprit.value_or(Culprit{}).frame.function; }

  std::vector<Finding> findings;

 private:
  static StackSample sample(char state) {
    const Frame frame{state == 'g' ? "index" : "serve", "/a.py", 3, 1, Frame::Owner::user};
    if (state == 'g')
      return {.activity = Activity::gil_wait,
              .weight = 10ms,
              .stack = {frame},
              .gil_holder = NamedThread{7, "indexer"}};
    return {.activity = state == 'r' ? Activity::javascript : Activity::asleep,
            .weight = 10ms,
            .stack = {frame},
            .task = "Task-3"};
  }

  EventList list_{"python"};
  Duration cpu_time_{};
};

TEST(Gil, AStallOfWaitsBlamesTheHolder) {
  GilRun run;
  ASSERT_THAT(run.stall("ggggggggrs", 5).kinds(), ElementsAre(gil_contention));
  EXPECT_EQ(run.culprit(), "index");
  EXPECT_THAT(run.findings[0].summary, HasSubstr("thread 7 (indexer)"));
  EXPECT_EQ(run.findings[0].task, "");
}

TEST(Gil, ALongCallbackThatSharesItIsStillOne) {
  GilRun run;
  ASSERT_THAT(run.stall("ggrgr", 20).kinds(), ElementsAre(long_callback));
  EXPECT_EQ(run.culprit(), "serve");
  EXPECT_EQ(run.findings[0].task, "Task-3");
  EXPECT_GT(run.findings[0].time.value_or(TimeSplit{}).waiting_for_gil, 500ms);
}

TEST(Gil, ABlockingCallKeepsItsOwnSyscall) {
  GilRun run;
  ASSERT_THAT(run.stall("ggsgs", 20).kinds(), ElementsAre(blocking_call));
  EXPECT_EQ(run.findings[0].blocked, Blocked{"read"});
}

TEST(Gil, AConvoyExplainsTheLoadAndEndsWithItsWaits) {
  GilRun run;
  ASSERT_THAT(run.turns("gggr", 50).turns("r ", 100).kinds(), ElementsAre(gil_convoy));
  EXPECT_EQ(run.culprit(), "index");
  EXPECT_NEAR(Seconds(run.findings[0].duration).count(), 2, 0.05);
  EXPECT_FALSE(run.findings[0].ongoing);
}

TEST(Gil, AConvoyIsFoundWithinALongSaturation) {
  EXPECT_THAT(GilRun().turns("r", 300).turns("gggr", 50).turns("r", 300).kinds(),
              ElementsAre(loop_saturation, gil_convoy, loop_saturation));
}

TEST(Gil, ShortOrRareWaitsAreNoFinding) {
  EXPECT_THAT(GilRun().turns("g", 80).kinds(), IsEmpty());
  EXPECT_THAT(GilRun().turns("grr   ", 200).kinds(), IsEmpty());
}

}  // namespace
}  // namespace loopscope::trace
