// What `record`, `report` and `export` write about a real process.
#include <algorithm>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::HasSubstr;

class Outputs : public TracingTest {
 protected:
  Outcome record_case(const std::string& name, const Arguments& arguments) {
    Outcome outcome = run(record(arguments + Arguments{"--", node(), script("cases/" + name)}));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }

  /// The events of trace.json whose type is one of `types`.
  std::size_t count_events(std::string_view types) const {
    const Json trace = read_json("trace.json");
    return std::ranges::count_if(trace.at("traceEvents"), [&](const Json& event) {
      return types.find(event.at("ph").get<std::string>()) != std::string_view::npos;
    });
  }

  std::string notes_with_io_uring(const std::string& setting) {
    Command command = record({"--", node(), script("read_files.js")});
    command.environment["UV_USE_IO_URING"] = setting;
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return exported_report().at("notes").dump();
  }
};

TEST_F(Outputs, AReplayGivesWhatRecordGave) {
  const Outcome recorded =
      record_case("tick_countdown.js", {"--json", "report.json", "--chrome", "trace.json"});
  EXPECT_EQ(recorded.out, "");
  EXPECT_EQ(read_json("report.json").at("schema"), 1);
  EXPECT_EQ(read_json("report.json"), exported_report());

  ASSERT_EQ(run(loopscope({"export", "run.loop", "--format", "chrome", "-o", "replayed.json"})).status, 0);
  EXPECT_TRUE(read_json("trace.json") == read_json("replayed.json"));

  const Outcome reported = run(loopscope({"report", "run.loop"}));
  EXPECT_EQ(reported.status, 0) << reported.err;
  for (const std::string& text : {recorded.err, reported.out}) {
    EXPECT_THAT(text, HasSubstr("nextTick"));
    EXPECT_THAT(text, HasSubstr("poll_wait"));
    EXPECT_THAT(text, ::testing::Not(HasSubstr("\x1b"))) << "colour is only for a terminal";
  }
}

TEST_F(Outputs, TheChromeTraceHasSlicesCountersAndArrows) {
  record_case("pool_work_kinds.js", {"--detail", "phases", "--chrome", "trace.json"});
  constexpr std::size_t jobs = 17;
  EXPECT_GE(count_events("XB"), jobs);
  EXPECT_GT(count_events("C"), 0U);
  const Json events = read_json("trace.json").at("traceEvents");
  const auto count_with = [&](const char* flag) {
    return std::ranges::count_if(events, [&](const Json& event) { return event.contains(flag); });
  };
  EXPECT_GE(count_with("flow_out"), 2 * jobs) << "from submission to run, and from run to callback";
  EXPECT_EQ(count_with("flow_out"), count_with("flow_in"));
  EXPECT_THAT(folder_.read("trace.json"), HasSubstr("crypto.pbkdf2"));
}

TEST_F(Outputs, CallbacksDetailAddsASliceForEachCallback) {
  // The case runs 45 immediates of 10 ms, one in each iteration.
  const auto long_callbacks_at = [&](const char* detail) {
    record_case("quiet_chunked_work.js", {"--detail", detail, "--chrome", "trace.json"});
    const Json trace = read_json("trace.json");
    return std::ranges::count_if(trace.at("traceEvents"), [](const Json& event) {
      return event.value("cat", "") == "callback" && event.value("dur", 0.0) >= 10'000;
    });
  };
  EXPECT_EQ(long_callbacks_at("phases"), 0);
  EXPECT_GE(long_callbacks_at("callbacks"), 45);
}

TEST_F(Outputs, ARecordingCutShortOpensAsIncomplete) {
  record_case("quiet_bursts.js", {});
  const auto path = folder_.path() / "run.loop";
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  EXPECT_EQ(exported_report().at("complete"), false);
}

TEST_F(Outputs, SaysWhenIoUringTakesFileWorkPastThePool) {
  EXPECT_THAT(notes_with_io_uring("0"), ::testing::Not(HasSubstr("io_uring")));
  const int libuv_minor = std::stoi(run({{node(), "-p", "process.versions.uv.split('.')[1]"}}).out);
  if (libuv_minor < 45 || libuv_minor > 48)
    GTEST_SKIP() << "only libuv 1.45 to 1.48 can be told to use io_uring";
  EXPECT_THAT(notes_with_io_uring("1"), HasSubstr("io_uring"));
}

}  // namespace
}  // namespace loopscope::testing_support
