// `loopscope demo`, and loopcore traced by its recorder and by eBPF.
#include <unistd.h>

#include <fstream>
#include <map>
#include <numeric>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Demo : public TracingTest {
 protected:
  void SetUp() override {}

  /// As an ordinary user, with nothing in the environment but an empty PATH.
  Outcome demo(const Arguments& arguments) const {
    const Arguments bare{"env", "-i", "PATH="};
    const Arguments words = Arguments{"demo"} + arguments;
    return run(::geteuid() == 0 ? as_nobody(words, bare)
                                : in_folder(bare + Arguments{LOOPSCOPE_BINARY} + words));
  }
};

struct Fault {
  std::string scenario;
  std::string kind;
  std::string function;
  std::string code;  ///< on the culprit's line
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.scenario; }

std::string source_line(const Json& frame) {
  std::ifstream file(LOOPSCOPE_TESTS_DIR "/../" + frame.at("file").get<std::string>());
  std::string line;
  for (int left = frame.at("line"); left > 0; --left) std::getline(file, line);
  return line;
}

class DemoOfFault : public Demo, public ::testing::WithParamInterface<Fault> {};

TEST_P(DemoOfFault, GivesOneFindingAndItsLine) {
  const Fault& fault = GetParam();
  const Outcome outcome = demo({fault.scenario, "--json", "report.json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json report = read_json("report.json");
  EXPECT_EQ(main_loop(report).at("runtime"), "loopcore");
  const Json findings = findings_of(report, fault.kind);
  ASSERT_THAT(findings, SizeIs(1)) << outcome.out;
  EXPECT_EQ(findings[0].at("kind"), fault.kind);
  const Json& culprit = findings[0].at("culprit");
  EXPECT_THAT(culprit.at("function").get<std::string>(), HasSubstr(fault.function));
  EXPECT_THAT(source_line(culprit), HasSubstr(fault.code));
  EXPECT_THAT(outcome.out, HasSubstr(fault.function));
}

INSTANTIATE_TEST_SUITE_P(
    Scenarios, DemoOfFault,
    ::testing::Values(Fault{"nexttick-starvation", "nexttick_starvation", "drain_jobs", "next_tick"},
                      Fault{"microtask-starvation", "microtask_starvation", "wait_until_ready", "co_await"},
                      Fault{"long-callback", "long_callback", "schedule_report", "set_timeout"},
                      Fault{"blocking-io", "blocking_call", "fetch_reply", "set_timeout"},
                      Fault{"pool-saturation", "pool_saturation", "send_queries", "queue_work"},
                      Fault{"busy-wait", "busy_spin", "poll_every_socket", "on_idle"}));

TEST_F(Demo, FindsNothingInAHealthyServerAndItsRecordingReplays) {
  const Outcome outcome = demo({"healthy", "-o", "run.loop", "--json", "report.json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json report = read_json("report.json");
  EXPECT_THAT(findings_of(report), IsEmpty()) << outcome.out;
  EXPECT_GT(main_loop(report).at("phases").at("poll").at("total_ms"), 0);
  EXPECT_EQ(exported_report(), report);
}

TEST_F(Demo, SolvesTheOrderingPuzzles) {
  const Outcome outcome = demo({"ordering", "--json", "report.json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              ContainsRegex("1. synchronous code +before the loop\n +2. nextTick +before the loop\n"
                            " +3. promise +before the loop\n +4. timeout +timers phase\n"
                            " +5. immediate +check phase"));
  EXPECT_THAT(outcome.out, ContainsRegex("1. I/O callback +poll phase\n +2. immediate +check phase\n"
                                         " +3. timeout +timers phase"));
  EXPECT_THAT(findings_of(read_json("report.json")), IsEmpty());
}

TEST_F(Demo, NamesTheScenariosWhenAskedOrGivenAnUnknownOne) {
  EXPECT_THAT(demo({"--list"}).out, ::testing::StartsWith("nexttick-starvation"));
  const Outcome refused = demo({"deadlock"});
  EXPECT_EQ(refused.status, bad_usage);
  EXPECT_THAT(refused.err, HasSubstr("pool-saturation"));
}

class BothRoutes : public TracingTest {
 protected:
  void start(const std::string& mode) {
    target_ = std::make_unique<Process>(in_folder({program("loopcore_recorded"), mode}));
    target_->wait_for_out("ready");
    tracer_ = attach(*target_, {"--detail", "callbacks"});
    target_->send("!");
  }

  /// The reports from eBPF and from the recorder.
  std::pair<Json, Json> finish() {
    EXPECT_EQ(target_->wait_for_exit().status, 0);
    EXPECT_EQ(tracer_->wait_for_exit().status, 0);
    return {exported_report(), Json::parse(run(loopscope({"export", "own.loop", "--format", "json"})).out)};
  }

  /// How long the slices of each name lasted, in order, apart from the sampled calls.
  std::map<std::string, std::vector<double>> slices(const std::string& recording) const {
    const Json trace = Json::parse(run(loopscope({"export", recording, "--format", "chrome"})).out);
    std::map<std::string, std::vector<double>> lengths;
    for (const Json& event : trace.at("traceEvents")) {
      if (event.at("ph") == "X" && event.at("cat") != "frame")
        lengths[event.at("name")].push_back(event.at("dur"));
    }
    return lengths;
  }

  /// The routes read the clock one after the other, and being preempted in between lengthens only one's
  /// slice. So the few slices on which they differ most are left out.
  static void expect_same_time_in(const std::string& name, const std::vector<double>& probed,
                                  const std::vector<double>& recorded) {
    ASSERT_GE(recorded.size(), 40U) << name;
    ASSERT_EQ(probed.size(), recorded.size()) << name;
    std::vector<double> errors;
    std::ranges::transform(probed, recorded, std::back_inserter(errors),
                           [](double one, double other) { return std::abs(one - other); });
    std::ranges::sort(errors);
    constexpr int preempted = 4;
    EXPECT_LE(std::reduce(errors.begin(), errors.end() - preempted),
              std::reduce(recorded.begin(), recorded.end()) * 0.02)
        << name;
  }

  std::unique_ptr<Process> target_;
  std::unique_ptr<Process> tracer_;
};

TEST_F(BothRoutes, GiveTheSameCountsAndTotals) {
  start("work");
  const auto [probed, recorded] = finish();
  for (const Json& report : {probed, recorded}) {
    EXPECT_EQ(report.at("lost_events"), 0);
    EXPECT_EQ(main_loop(report).at("runtime"), "loopcore");
    EXPECT_EQ(report.at("/pools/0/work/compute/count"_json_pointer), 40);
  }
  const auto both = [reports = std::pair(probed, recorded)](const std::string& path) {
    return std::pair<double, double>(reports.first.at(Json::json_pointer(path)),
                                     reports.second.at(Json::json_pointer(path)));
  };
  for (const std::string counted :
       {"phases/timers/count", "phases/pending/count", "phases/idle/count", "phases/prepare/count",
        "phases/poll_wait/count", "phases/poll/count", "phases/check/count", "phases/close/count",
        "iterations", "callbacks/count", "drains/count", "timer_delay/count"}) {
    const auto [by_probes, by_recorder] = both("/loops/0/" + counted);
    EXPECT_EQ(by_probes, by_recorder) << counted;
  }
  for (const std::string timed : {"/loops/0/phases/timers", "/loops/0/phases/poll", "/loops/0/phases/check",
                                  "/pools/0/work/compute/run"}) {
    const auto [by_probes, by_recorder] = both(timed + "/total_ms");
    EXPECT_GE(std::min(by_probes, by_recorder), 40 * 5) << timed;
  }
  const auto probed_slices = slices("run.loop");
  const auto recorded_slices = slices("own.loop");
  for (const std::string name : {"timers", "poll", "check", "compute"})
    expect_same_time_in(name, probed_slices.at(name), recorded_slices.at(name));
}

TEST_F(BothRoutes, ReportAStallWhileItLasts) {
  start("stall");
  target_->wait_for_out("found blocking_call");
  tracer_->wait_for_err("blocking");
  target_->send("!");
  const auto [probed, recorded] = finish();
  for (const Json& report : {probed, recorded}) {
    const Json findings = findings_of(report, "blocking_call");
    ASSERT_THAT(findings, SizeIs(1));
    EXPECT_EQ(findings[0].at("phase"), "timers");
    EXPECT_EQ(findings[0].at("blocked").at("syscall"), "read");
    EXPECT_EQ(findings[0].at("ongoing"), false);
  }
}

}  // namespace
}  // namespace loopscope::testing_support
