// Standard streams that are closed, full or piped, and disks that are full.
#include <sys/stat.h>

#include <csignal>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::HasSubstr;

class Streams : public TracingTest {
 protected:
  /// `redirection` is the shell's, such as "2>&-".
  static Command with(const std::string& redirection, Command command) {
    return under({"sh", "-c", "exec \"$@\" " + redirection, "sh"}, std::move(command));
  }

  std::unique_ptr<Process> start_stuck() const {
    auto target = start_obedient();
    target->send("starve\n");
    target->wait_for_out("stuck");
    return target;
  }

  void expect_whole_recording_of_the_stall() const {
    const Json report = exported_report();
    EXPECT_EQ(report.at("complete"), true);
    EXPECT_EQ(report.at("findings").size(), 1U);
  }
};

TEST_F(Streams, NoFileTakesThePlaceOfOneThatIsClosed) {
  const auto target = start_stuck();
  const Command recorder = record({"-d", "0.3s", "-p", std::to_string(target->pid())});
  for (const char* closed : {"2>&-", "<&- >&- 2>&-"}) {
    EXPECT_EQ(run(with(closed, recorder)).status, 0);
    expect_whole_recording_of_the_stall();
  }
  EXPECT_EQ(run(with(">&-", loopscope({"report", "run.loop"}))).status, cannot_trace_or_read);
  EXPECT_EQ(run(with("2>&-", record({"--", "test", "-e", "/proc/self/fd/2"}))).status, 1)
      << "a command's stays closed";
}

TEST_F(Streams, AFullStderrHoldsUpNeitherTheDurationNorASignal) {
  const auto target = start_stuck();
  const std::string pid = std::to_string(target->pid());
  const Descriptor full = full_pipe("full");
  Process timed(with("2>full", record({"-d", "0.3s", "-p", pid})));
  Process watcher(with("2>full", loopscope({"watch", "-p", pid})));
  watcher.wait_for_out("\"began\"");
  watcher.signal(SIGTERM);
  EXPECT_EQ(watcher.wait_for_exit().status, 0);
  EXPECT_EQ(timed.wait_for_exit().status, 0);
  expect_whole_recording_of_the_stall();
}

TEST_F(Streams, AFullStdoutHoldsUpNoTracing) {
  const auto target = start_stuck();
  const std::string pid = std::to_string(target->pid());
  Descriptor full = full_pipe("full");
  Process top(with(">full", loopscope({"top", "-d", "0.3s", "-i", "50ms", "-p", pid})));
  Process recorder(with(">full", loopscope({"record", "-o", "-", "-d", "0.3s", "-p", pid})));
  recorder.wait_for_err("STUCK: ");
  EXPECT_THAT(top.wait_for_exit().err, HasSubstr("STUCK: "));

  // A reader that is only late still gets all of it, after the bytes that filled the pipe.
  Process reader(in_folder({"sh", "-c", "exec <full; echo open; tail -c +65537 >run.loop"}));
  reader.wait_for_out("open");
  full = {};
  EXPECT_EQ(recorder.wait_for_exit().status, 0);
  reader.wait_for_exit();
  expect_whole_recording_of_the_stall();
}

TEST_F(Streams, ASignalEndsTheWaitForAFifosReader) {
  ASSERT_EQ(::mkfifo((folder_.path() / "unread").c_str(), S_IRWXU), 0);
  Process recorder(record({"--json", "unread", "--", "true"}));
  eventually([&] { return std::filesystem::exists(folder_.path() / "run.loop"); },
             [] { return "the recording"; });
  recorder.signal(SIGTERM);
  EXPECT_THAT(recorder.wait_for_exit().err, HasSubstr("nothing reads it"));
  EXPECT_FALSE(std::filesystem::exists(folder_.path() / "run.loop"));
}

TEST_F(Streams, AFullDiskLeavesNoEmptyRecording) {
  const auto target = start_stuck();
  const Command watcher =
      loopscope({"watch", "--save", "disk", "-d", "0.4", "-p", std::to_string(target->pid())});
  const Outcome outcome =
      run(with_private_mounts("mkdir disk && mount -t tmpfs -o size=4k none disk && echo >disk/filler",
                              under({"sh", "-c", R"("$@" >/dev/null; ls disk)", "sh"}, watcher)));
  EXPECT_THAT(outcome.err, HasSubstr("the disk is full"));
  EXPECT_EQ(outcome.out, "filler\n");
}

TEST_F(Streams, ACheckThatCannotStartKeepsTheEarlierRecording) {
  folder_.write("run.loop", "an earlier recording");
  EXPECT_EQ(run(loopscope({"check", "-o", "run.loop", "--", "no-such-command"})).status,
            cannot_trace_or_read);
  EXPECT_EQ(folder_.read("run.loop"), "an earlier recording");
}

using TypedInput = Streams;

TEST_F(TypedInput, ADashReadsARecordingFromStdin) {
  const std::string path = LOOPSCOPE_TESTS_DIR "/trace/recordings/v1-timed.loop";
  const Arguments piped{"sh", "-c", R"(cat "$0" | "$@")", path};
  for (const Arguments& verb :
       {Arguments{"report"}, {"check"}, {"export", "--format", "folded"}, {"diff", path}}) {
    const Outcome from_file = run(loopscope(verb + Arguments{path}));
    ASSERT_NE(from_file.out, "");
    EXPECT_EQ(run(under(piped, loopscope(verb + Arguments{"-"}))).out, from_file.out) << verb[0];
  }
}

TEST_F(TypedInput, ABareNumberOfSecondsWorksForAPart) {
  const Arguments report{"report", LOOPSCOPE_TESTS_DIR "/trace/recordings/v1-timed.loop"};
  EXPECT_THAT(run(loopscope(report + Arguments{"--from", "0.5", "--to", "1"})).out,
              HasSubstr("for 500 ms to 1.00 s"));
}

TEST_F(TypedInput, EveryVerbTakesIdsAsPgrepGivesThem) {
  const auto first = start_obedient();
  const auto second = start_obedient();
  const Arguments ids{"-p", std::to_string(first->pid()), std::to_string(second->pid())};
  EXPECT_EQ(Json::parse(run(loopscope(Arguments{"inspect"} + ids + Arguments{"--json"})).out)
                .at("processes")
                .size(),
            2U);
  for (const char* verb : {"watch", "record", "top"}) {
    const Outcome outcome = run(loopscope(Arguments{verb} + ids + Arguments{"-d", "0.1"}));
    EXPECT_THAT(outcome.err, HasSubstr(ids.back())) << verb;
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
  EXPECT_EQ(run(loopscope(Arguments{"doctor"} + ids)).status, 0);
  EXPECT_EQ(run(record({"echo", "-p", "1", "2"})).out, "-p 1 2\n") << "a command's words are its own";
}

}  // namespace
}  // namespace loopscope::testing_support
