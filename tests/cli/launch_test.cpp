// `record -- COMMAND`: the command runs as it would have without loopscope.
#include <sys/stat.h>

#include <csignal>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

class Launch : public TracingTest {
 protected:
  std::unique_ptr<Process> launch_obedient() const {
    auto tracer = std::make_unique<Process>(record({"--", node(), script("obedient.js")}));
    tracer->wait_for_out("ready");
    return tracer;
  }

  struct stat status_of(const std::string& name) const {
    struct stat status {};
    EXPECT_EQ(::stat((folder_.path() / name).c_str(), &status), 0) << name;
    return status;
  }
};

TEST_F(Launch, KeepsStdinStdoutAndExitStatus) {
  const auto tracer = launch_obedient();
  tracer->send("echo hello\nexit 42\n");
  const Outcome outcome = tracer->wait_for_exit();
  EXPECT_EQ(outcome.status, 42) << outcome.err;
  EXPECT_EQ(outcome.out, "ready\nhello\n");
  EXPECT_EQ(exported_report().at("complete"), true);
}

TEST_F(Launch, ReportsDeathBySignalAsAShellDoes) {
  const auto tracer = launch_obedient();
  tracer->send("kill SIGKILL\n");
  EXPECT_EQ(tracer->wait_for_exit().status, 128 + SIGKILL);
  EXPECT_EQ(exported_report().at("complete"), true);
}

TEST_F(Launch, CtrlCMidStallLeavesAWholeRecording) {
  const auto tracer = launch_obedient();
  tracer->send("starve\n");
  tracer->wait_for_out("stuck");
  // A terminal signals the whole foreground group.
  ::kill(-tracer->pid(), SIGINT);
  tracer->wait_for_exit();
  const Json report = exported_report();
  EXPECT_EQ(report.at("complete"), true);
  const Json findings = findings_of(report);
  ASSERT_EQ(findings.size(), 1U) << findings;
  EXPECT_EQ(findings[0].at("kind"), "nexttick_starvation");
}

TEST_F(Launch, TimeUnderCtrlZCountsTowardNoStall) {
  for (const char* backend : {"bpf", "ptrace"}) {
    SCOPED_TRACE(backend);
    Process tracer(record({"--backend", backend, "--", node(), script("obedient.js")}));
    tracer.wait_for_out("ready");
    tracer.send("pid\n");
    const pid_t command = std::stoi(tracer.line_after("pid "));
    const auto suspend_for_longer_than_a_stall = [&] {
      ::kill(-tracer.pid(), SIGTSTP);
      for (const pid_t each : {tracer.pid(), command}) wait_for_state(each, 'T');
      run({{"sleep", "1"}});
      ::kill(-tracer.pid(), SIGCONT);
    };
    suspend_for_longer_than_a_stall();
    tracer.send("starve\n");
    tracer.wait_for_out("stuck");
    tracer.wait_for_err("STUCK   nextTick starvation");
    suspend_for_longer_than_a_stall();
    tracer.wait_for_err("ended   nextTick starvation");
    ::kill(-tracer.pid(), SIGINT);
    EXPECT_THAT(tracer.wait_for_exit().err, ::testing::HasSubstr("Ctrl-Z"));
    const Json report = exported_report();
    EXPECT_EQ(report.at("lost_events"), 0);
    const Json first = findings_of(report).at(0);
    EXPECT_EQ(first.at("kind"), "nexttick_starvation");
    EXPECT_LT(first.at("duration_ms"), 1300);
  }
}

TEST_F(Launch, AStallStillCountsWhenOnlyLoopscopeIsSuspended) {
  const auto tracer = launch_obedient();
  tracer->signal(SIGSTOP);
  wait_for_state(tracer->pid(), 'T');
  tracer->send("starve\n");
  tracer->wait_for_out("stuck");
  tracer->signal(SIGCONT);
  tracer->wait_for_err("nextTick starvation");
  tracer->signal(SIGINT);
  EXPECT_THAT(tracer->wait_for_exit().err, ::testing::Not(::testing::HasSubstr("Ctrl-Z")));
  EXPECT_GE(findings_of(exported_report()).at(0).at("duration_ms"), 300);
}

TEST_F(Launch, OffersToReadOnlyARecordingThatWasKept) {
  const auto said_of = [&](const char* path) {
    return run(loopscope({"record", "-o", path, "--", node(), "-e", "setTimeout(() => {}, 200)"})).err;
  };
  EXPECT_THAT(said_of("kept.loop"), ::testing::HasSubstr("loopscope report kept.loop"));
  EXPECT_THAT(said_of("/dev/null"), ::testing::EndsWith("Wrote /dev/null\n"));
}

TEST_F(Launch, KeepsTheRecordingPrivate) {
  ASSERT_EQ(run(record({"--", program("print_identity")})).status, 0);
  EXPECT_EQ(status_of("run.loop").st_mode & ALLPERMS, 0600U);
}

TEST_F(Launch, UnderSudoRunsAndWritesAsTheInvokingUser) {
  Command command =
      record({"--json", "report.json", "--chrome", "trace.json", "--", share(program("print_identity"))});
  const std::string id = std::to_string(nobody);
  command.environment = {{"SUDO_UID", id}, {"SUDO_GID", id}, {"SUDO_USER", "nobody"}};
  const Outcome outcome = run(command);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "uid 65534 65534 gid 65534 65534\n");
  for (const char* name : {"run.loop", "report.json", "trace.json"}) {
    EXPECT_EQ(status_of(name).st_uid, nobody) << name;
    EXPECT_EQ(status_of(name).st_gid, nobody) << name;
  }
}

}  // namespace
}  // namespace loopscope::testing_support
