// What loopscope says when it cannot see all of its target.
#include <csignal>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Blindness : public TracingTest {
 protected:
  std::unique_ptr<Process> start_stalling(const std::string& place = "main") const {
    auto target = std::make_unique<Process>(in_folder({node(), script("stalling.js"), place}));
    target->wait_for_out("ready");
    return target;
  }

  Command record_briefly(const Process& target, const Arguments& more = {}) const {
    return record(Arguments{"-d", "0.6s", "-p", std::to_string(target.pid())} + more);
  }

  /// Every one of these calls fails. `filters` are more of strace's options.
  static Command failing(const std::string& calls, const std::string& error, Command command,
                         const Arguments& filters = {}) {
    return under(Arguments{"strace", "-f", "--seccomp-bpf", "-qq", "-o", "/dev/null", "-e", "trace=" + calls,
                           "-e", "inject=" + calls + ":error=" + error} +
                     filters,
                 std::move(command));
  }

  Json first_finding() const { return findings_of(exported_report()).at(0); }
};

TEST_F(Blindness, NoSingleFailedCallGivesHealthyOrLosesTheRecording) {
  const Outcome outcome =
      run(in_folder({node(), LOOPSCOPE_TESTS_DIR "/bench/fault_rounds.js", LOOPSCOPE_BINARY, "12"}));
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(Blindness, ALimitOnDescriptorsIsNamedUnlessTheStallIsFound) {
  const auto target = start_stalling();
  for (const char* limit : {"6", "12", "20"}) {
    const Outcome outcome =
        run(under({"prlimit", std::string("--nofile=") + limit}, record_briefly(*target)));
    EXPECT_THAT(unwrapped(outcome.err),
                AllOf(HasSubstr("ulimit"), Not(HasSubstr("HEALTHY")), Not(HasSubstr("NO LOOP"))));
  }
  for (const char* limit : {"32", "8:1024"}) {
    EXPECT_THAT(run(under({"prlimit", std::string("--nofile=") + limit}, record_briefly(*target))).err,
                HasSubstr("stall at stalling.js"));
  }
}

TEST_F(Blindness, ALossIsInEveryOutputWithItsCause) {
  const auto target = start_obedient();
  const std::string pid = std::to_string(target->pid());
  const auto without_listing = [&](const Command& command) {
    return run(failing("getdents64", "EIO", command, {"-P", "/proc"}));
  };
  const auto names_cause = HasSubstr("cannot list /proc: Input/output error");
  EXPECT_THAT(without_listing(record_briefly(*target)).err, AllOf(HasSubstr("NO FINDINGS"), names_cause));
  const Json report = exported_report();
  EXPECT_EQ(report.at("seen_throughout"), false);
  EXPECT_GT(report.at("losses").at("readings"), 0);
  EXPECT_THAT(report.at("loss_causes").at(0).at("cause").get<std::string>(), names_cause);
  for (const char* format : {"chrome", "perfetto", "html", "pprof", "folded", "cpuprofile"}) {
    const Outcome exported = run(loopscope({"export", "run.loop", "--format", format}));
    EXPECT_THAT(exported.out + exported.err, names_cause) << format;
  }
  EXPECT_THAT(run(loopscope({"check", "run.loop"})),
              ::testing::FieldsAre(cannot_trace_or_read, names_cause, HasSubstr("cannot pass")));
  EXPECT_THAT(unwrapped(run(loopscope({"diff", "run.loop", "run.loop"})).out), names_cause);
  EXPECT_THAT(run(loopscope({"report", "run.loop", "--from", "0.4"})).out, HasSubstr("NO FINDINGS"));
  EXPECT_THAT(without_listing(loopscope({"inspect", "-p", pid})).out,
              AllOf(Not(HasSubstr("NOT STUCK")), names_cause));
  EXPECT_EQ(
      Json::parse(without_listing(loopscope({"inspect", "--json", "-p", pid})).out).at("seen_throughout"),
      false);
  EXPECT_THAT(without_listing(loopscope({"watch", "-d", "0.3", "-p", pid})).err, names_cause);
  EXPECT_THAT(without_listing(loopscope({"top", "-d", "0.4", "-i", "0.1", "-p", pid})).out, names_cause);
  EXPECT_THAT(without_listing(loopscope({"ps"})),
              ::testing::FieldsAre(cannot_trace_or_read, "", names_cause));
}

TEST_F(Blindness, AStallWhileTheSamplerIsHeldUpIsNotHealthy) {
  const auto target = start_obedient();
  const auto tracer = attach(*target, {"--detail", "sample"});
  tracer->signal(SIGSTOP);
  wait_for_state(tracer->pid(), 'T');
  target->send("stall 300\nturn 2\n");
  target->wait_for_out("turned");
  tracer->signal(SIGINT);
  tracer->signal(SIGCONT);
  EXPECT_THAT(tracer->wait_for_exit().err, HasSubstr("NO FINDINGS"));
  EXPECT_EQ(exported_report().at("losses").at("intervals"), 1);
  EXPECT_EQ(run(loopscope({"check", "run.loop"})).status, cannot_trace_or_read);
  EXPECT_EQ(run(loopscope({"check", "run.loop", "--max-stall", "1m"})).status, 0);
}

TEST_F(Blindness, ADescendantThatMayNotBeReadIsNotHealthy) {
  // A program that may be run but not read is not dumpable.
  std::filesystem::permissions(share("/bin/sleep"), std::filesystem::perms::others_exec);
  const Outcome outcome = run(as_nobody({"check", "--max-stall", "1m", "--", "sh", "-c",
                                         "./sleep 0.5 | \"$0\"", share(program("asleep_in_timer"))}));
  EXPECT_EQ(outcome.status, cannot_trace_or_read);
  EXPECT_THAT(unwrapped(outcome.err), HasSubstr("its memory may not be read"));
}

TEST_F(Blindness, ALoopIsFollowedAfterTheMainThreadHasEnded) {
  Process target(in_folder({program("leaderless")}));
  target.wait_for_out("ready");
  const auto tracer = attach(target);
  target.send("\n");
  tracer->wait_for_err("blocking call");
  target.send("\n");
  tracer->wait_for_exit();
  EXPECT_EQ(first_finding().at("blocked").at("syscall"), "read");
}

TEST_F(Blindness, ABlockingCallIsFoundWithoutTheSyscallAndSchedstatFiles) {
  const auto target = start_obedient();
  target->send("block\n");
  target->wait_for_out("blocked");
  const std::string pid = std::to_string(target->pid());
  const std::string thread = "/proc/" + pid + "/task/" + pid;
  run(failing("openat", "ENOENT", record_briefly(*target),
              {"-P", thread + "/syscall", "-P", thread + "/schedstat"}));
  const Json finding = first_finding();
  EXPECT_EQ(finding.at("kind"), "blocking_call");
  EXPECT_EQ(finding.at("blocked").at("syscall"), "unknown");
  EXPECT_EQ(finding.at("culprit").at("function"), "block");
  EXPECT_GT(exported_report().at("losses").at("details"), 0);
}

TEST_F(Blindness, AProcessIsFollowedToItsEndWithoutAPidfd) {
  // The shell has no loop, so nothing but its pidfd would tell that it lives.
  Process launcher(
      failing("pidfd_open", "ENOSYS",
              record({"--", "sh", "-c", "\"$0\" \"$1\" main; exit 7", node(), script("stalling.js")})));
  launcher.wait_for_err("long callback");
  EXPECT_EQ(launcher.wait_for_exit().status, 7);
}

TEST_F(Blindness, AStallIsFoundWhenNoThreadCanBeStarted) {
  const auto target = start_stalling();
  for (const char* backend : {"bpf", "ptrace"}) {
    const Outcome outcome = run(failing("clone3", "EAGAIN", record_briefly(*target, {"--backend", backend})));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("long callback"));
  }
  EXPECT_THAT(exported_report().at("notes").dump(), HasSubstr("limit on threads"));
}

TEST_F(Blindness, AnOutputThatCannotBeExaminedIsNotLeftEmpty) {
  const auto target = start_stalling();
  const std::string output = folder_.path() / "new.loop";
  const Command command = loopscope({"record", "-p", std::to_string(target->pid()), "-o", output});
  EXPECT_EQ(run(failing("%%stat", "EIO", command, {"-P", output})).status, 3);
  EXPECT_FALSE(std::filesystem::exists(output));
}

TEST_F(Blindness, AFeatureTestThatFailsWhileTheProgramsLoadIsNoCrash) {
  const auto target = start_stalling();
  for (int call = 10; call < 20; ++call) {
    const Command command = record({"-d", "10ms", "-p", std::to_string(target->pid())});
    EXPECT_EQ(run(failing("bpf", "EPERM:when=" + std::to_string(call), command)).status, 0) << call;
  }
}

TEST_F(Blindness, DoctorTriesTheProbesWhateverTheKernelCallsItself) {
  const Outcome old = run(under({"setarch", "--uname-2.6"}, loopscope({"doctor"})));
  EXPECT_EQ(old.status, 0) << old.out;
  EXPECT_THAT(old.out, HasSubstr("they attach"));
}

}  // namespace
}  // namespace loopscope::testing_support
