// `record -p`, and the ways in which a recording ends.
#include <csignal>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

class Attach : public TracingTest {
 protected:
  void expect_whole_recording(Process& tracer) {
    const Outcome outcome = tracer.wait_for_exit();
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(exported_report().at("complete"), true);
  }

  void expect_ongoing_starvation(const Process& target) {
    const Json findings = findings_of(exported_report());
    ASSERT_EQ(findings.size(), 1U) << findings;
    EXPECT_EQ(findings[0].at("kind"), "nexttick_starvation");
    EXPECT_EQ(findings[0].at("ongoing"), true);
    EXPECT_EQ(findings[0].at("pid"), target.pid());
    EXPECT_EQ(findings[0].at("tid"), target.pid());
  }

  static void expect_unharmed(Process& target) {
    ASSERT_TRUE(target.running());
    target.send("echo alive\n");
    target.wait_for_out("alive");
    EXPECT_EQ(target.wait_for_exit().status, 0);
  }
};

TEST_F(Attach, ReportsAProcessThatWasAlreadyStuck) {
  const auto target = start_obedient();
  target->send("starve\n");
  target->wait_for_out("stuck");
  for (const char* detail : {"sample", "phases", "callbacks"}) {
    SCOPED_TRACE(detail);
    expect_whole_recording(*attach(*target, {"-d", "500ms", "--detail", detail}));
    expect_ongoing_starvation(*target);
  }
}

TEST_F(Attach, AnnouncesAStallWhileItLasts) {
  const auto target = start_obedient();
  const auto tracer = attach(*target);
  target->send("starve\n");
  tracer->wait_for_err("nextTick");
  EXPECT_TRUE(target->running());
  EXPECT_TRUE(tracer->running());
}

TEST_F(Attach, KeepsTheStallOfATargetThatIsKilled) {
  const auto target = start_obedient();
  const auto tracer = attach(*target);
  target->send("starve\n");
  target->wait_for_out("stuck");
  target->signal(SIGKILL);
  expect_whole_recording(*tracer);
  expect_ongoing_starvation(*target);
}

TEST_F(Attach, EndsWhenTheTargetExits) {
  const auto target = start_obedient();
  const auto tracer = attach(*target);
  expect_unharmed(*target);
  expect_whole_recording(*tracer);
}

TEST_F(Attach, EndsAfterTheDurationAndFindsASleepingLoop) {
  const auto target = start_obedient();
  expect_whole_recording(*attach(*target, {"-d", "0.4s"}));
  const Json report = exported_report();
  EXPECT_GE(report.at("duration_ms"), 390);
  EXPECT_LT(report.at("duration_ms"), 1000);
  EXPECT_GE(main_loop(report).at("phases").at("poll_wait").at("total_ms"), 250);
  EXPECT_EQ(findings_of(report), Json::array());
  expect_unharmed(*target);
}

TEST_F(Attach, EndsAtSigintOrSigterm) {
  const auto target = start_obedient();
  for (const int signal : {SIGINT, SIGTERM}) {
    SCOPED_TRACE(signal);
    const auto tracer = attach(*target);
    tracer->signal(signal);
    expect_whole_recording(*tracer);
  }
  expect_unharmed(*target);
}

TEST_F(Attach, LeavesTheTargetRunningWhenKilled) {
  const auto target = start_obedient();
  const auto tracer = attach(*target, {"--detail", "callbacks"});
  target->send("churn\necho churning\n");
  target->wait_for_out("churning");
  tracer->signal(SIGKILL);
  EXPECT_EQ(tracer->wait_for_exit().status, -SIGKILL);
  expect_unharmed(*target);
}

}  // namespace
}  // namespace loopscope::testing_support
