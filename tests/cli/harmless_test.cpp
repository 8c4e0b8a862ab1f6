// Whatever happens to loopscope, the target runs on, and no finding is made up.
#include <csignal>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using Harmless = TracingTest;

TEST_F(Harmless, AServerLosesNoRequestWhileTracersComeAndAreKilled) {
  const Outcome outcome =
      run(in_folder({node(), LOOPSCOPE_TESTS_DIR "/bench/kill_rounds.js", LOOPSCOPE_BINARY, "10"}));
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(Harmless, LargePagesSurviveLaunchAndAttach) {
  for (const bool by_flag : {true, false}) {
    SCOPED_TRACE(by_flag);
    const Arguments program =
        by_flag ? Arguments{node(), "--use-largepages=on", script("obedient.js")}
                : Arguments{"env", "NODE_OPTIONS=--use-largepages=on", node(), script("obedient.js")};
    Process launched(record(Arguments{"--"} + program));
    launched.wait_for_out("ready");
    launched.send("fork\n");
    launched.wait_for_out("stuck");
    launched.send("exit 7\n");
    launched.wait_for_err("Wrote");
    ::kill(-launched.pid(), SIGKILL);
    EXPECT_EQ(findings_of(exported_report()).at(0).at("kind"), "nexttick_starvation");

    Process target(in_folder(program));
    target.wait_for_out("ready");
    const auto tracer = attach(target);
    target.send("exit 7\n");
    EXPECT_EQ(target.wait_for_exit().status, 7);
  }
}

TEST_F(Harmless, AnOverrunRingIsCountedAndMakesNoFinding) {
  const auto target = start_obedient();
  const auto tracer = attach(*target, {"--detail", "phases"});
  tracer->signal(SIGSTOP);
  target->send("turn 80000\n");
  target->wait_for_out("turned");
  tracer->signal(SIGCONT);
  target->send("exit 0\n");
  const Outcome outcome = tracer->wait_for_exit();
  const Json report = exported_report();
  EXPECT_GT(report.at("lost_events"), 0);
  EXPECT_THAT(outcome.err, ::testing::HasSubstr("Note: Lost"));
  EXPECT_EQ(findings_of(report), Json::array());
}

TEST_F(Harmless, AnExitThatIsNoticedLateMakesNoFinding) {
  const auto leaver = start_obedient();
  const auto stayer = start_obedient();
  const auto tracer = attach(*leaver, {"-p", std::to_string(stayer->pid()), "--detail", "phases"});
  tracer->signal(SIGSTOP);
  leaver->send("exit 0\n");
  leaver->wait_for_exit();
  // Longer than a stall, and more records than are read at once.
  stayer->send("turn 20000\n");
  stayer->wait_for_out("turned");
  tracer->signal(SIGCONT);
  stayer->send("exit 0\n");
  tracer->wait_for_exit();
  const Json report = exported_report();
  EXPECT_EQ(report.at("lost_events"), 0);
  EXPECT_EQ(findings_of(report), Json::array());
}

TEST_F(Harmless, AutoStepsDownUnderASpinAndBackUpAfterIt) {
  const auto target = start_obedient();
  const auto tracer = attach(*target);
  target->send("turn 300000\n");
  target->wait_for_out("turned");
  target->send("awaitProbes\n");
  target->wait_for_out("probed");
  target->send("starve\n");
  tracer->wait_for_err("nextTick");
  tracer->signal(SIGINT);
  tracer->wait_for_exit();
  const Json report = exported_report();
  const Json& loop = main_loop(report);
  EXPECT_EQ(loop.at("estimated"), true);
  EXPECT_LT(loop.at("phases").at("check").at("count"), 100'000);
  EXPECT_EQ(report.at("findings").back().at("estimated"), false);
}

}  // namespace
}  // namespace loopscope::testing_support
