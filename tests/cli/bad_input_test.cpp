// Each bad input gets its exit status, and a message that names the fault.
#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

void expect_refusal(const Command& command, int status, const Arguments& mentions) {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, status) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  for (const std::string& text : mentions) EXPECT_THAT(outcome.err, ::testing::HasSubstr(text));
}

using BadArguments = CommandLineTest;

TEST_F(BadArguments, RecordNeedsATarget) { expect_refusal(loopscope({"record"}), bad_usage, {"-p"}); }

TEST_F(BadArguments, AJsonNameForTheRecordingPointsToTheRightFlags) {
  expect_refusal(loopscope({"record", "-o", "x.json", "--", program("print_identity")}), bad_usage,
                 {"--json", "--chrome"});
  EXPECT_FALSE(std::filesystem::exists(folder_.path() / "x.json"));
}

TEST_F(BadArguments, AnUnknownDetailListsTheKnownOnes) {
  expect_refusal(loopscope({"record", "--detail", "all", "--", program("print_identity")}), bad_usage,
                 {"phases"});
}

TEST_F(BadArguments, AWordIsNotADuration) {
  expect_refusal(loopscope({"record", "-d", "soon", "--", program("print_identity")}), bad_usage, {"soon"});
}

TEST_F(BadArguments, AFileThatIsNotARecording) {
  folder_.write("notes.loop", "These are not the bytes of a trace, though the name suggests it.\n");
  folder_.write("empty.loop", "");
  for (const char* name : {"notes.loop", "empty.loop"}) {
    expect_refusal(loopscope({"report", name}), cannot_trace_or_read, {name, "record"});
    expect_refusal(loopscope({"export", name, "--format", "json"}), cannot_trace_or_read, {name, "record"});
  }
}

TEST_F(BadArguments, AMissingRecording) {
  expect_refusal(loopscope({"report", "absent.loop"}), cannot_trace_or_read, {"absent.loop"});
}

using CannotTrace = TracingTest;

TEST_F(CannotTrace, NoSuchProcess) {
  // Linux gives out only ids below this.
  const std::string pid_limit = "4194304";
  folder_.write("run.loop", "an earlier recording");
  expect_refusal(record({"-p", pid_limit}), cannot_trace_or_read, {pid_limit});
  EXPECT_EQ(folder_.read("run.loop"), "an earlier recording");
}

TEST_F(CannotTrace, AProcessWithNoLoop) {
  const Process sleeper(in_folder({"sleep", "60"}));
  expect_refusal(record({"-p", std::to_string(sleeper.pid())}), cannot_trace_or_read, {"sleep", "libuv"});
  EXPECT_TRUE(sleeper.running());
}

TEST_F(CannotTrace, ACommandThatIsNotFound) {
  expect_refusal(record({"--", "no-such-command"}), cannot_trace_or_read, {"no-such-command"});
}

TEST_F(CannotTrace, WithoutPrivilege) {
  const auto target = start_obedient();
  expect_refusal(as_nobody({"record", "-o", "run.loop", "-p", std::to_string(target->pid())}),
                 cannot_trace_or_read, {"sudo"});
}

TEST_F(CannotTrace, WithoutBtf) {
  const auto target = start_obedient();
  expect_refusal(
      with_private_mounts("mount -t tmpfs none /sys/kernel/btf",
                          record({"--backend", "bpf", "-d", "1s", "-p", std::to_string(target->pid())})),
      cannot_trace_or_read, {"BTF"});
}

// The empty stdout shows that the command was not run for nothing.
TEST_F(CannotTrace, ToAnUnwritableOutput) {
  for (const char* flag : {"-o", "--json", "--chrome"}) {
    SCOPED_TRACE(flag);
    expect_refusal(loopscope({"record", flag, "absent/output", "--", program("print_identity")}),
                   cannot_trace_or_read, {"absent/output"});
  }
}

TEST_F(CannotTrace, OntoADiskThatFillsUp) {
  const auto target = start_obedient();
  target->send("churn\n");
  expect_refusal(with_private_mounts("mkdir disk && mount -t tmpfs -o size=16k none disk",
                                     loopscope({"record", "--detail", "phases", "-o", "disk/run.loop", "-p",
                                                std::to_string(target->pid())})),
                 cannot_trace_or_read, {"disk/run.loop", "space"});
  EXPECT_TRUE(target->running());
}

}  // namespace
}  // namespace loopscope::testing_support
