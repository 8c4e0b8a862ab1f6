// Replays every program in tests/targets/cases, and checks the report against the program's opening comment.
#include <gtest/gtest-spi.h>

#include "tests/capture/replay_fixture.hpp"

namespace loopscope::testing_support {
namespace {

TapedRun taped(const CaseRun& run) {
  return {run.name(), run.file, run.arguments(), read_case(run.file).environment};
}

class Case : public ReplayTest, public ::testing::WithParamInterface<CaseRun> {};

TEST_P(Case, Holds) {
  const CaseFile settings = read_case(GetParam().file);
  if (mode() != Mode::replay && !can_run(settings)) GTEST_SKIP() << "this Node lacks " << settings.needs;
  const RunResult result = result_of(taped(GetParam()));
  expect_case_holds(GetParam(), result.report, result.target_output, result.noise);
  if (HasFailure()) std::cout << result.report.at("findings").dump(2);
}

INSTANTIATE_TEST_SUITE_P(Targets, Case, ::testing::ValuesIn(taped_case_runs()));

using Replay = ReplayTest;

TEST_F(Replay, GivesTheSameReportEachTime) {
  const Json tape = load_tape(taped({script("cases/tick_in_worker.js"), "ptrace"}));
  EXPECT_EQ(report_from(tape), report_from(tape));
}

TEST_F(Replay, ALoopWhoseProbesNeverFireIsSampledAndNotHealthy) {
  Json tape = load_tape(taped({script("cases/quiet_bursts.js"), "phases"}));
  ASSERT_EQ(report_from(tape).at("seen_throughout"), true);
  for (Json& step : tape.at("steps")) {
    if (step.contains("news")) step["news"].erase("records");
  }
  const Json report = report_from(tape);
  EXPECT_EQ(report.at("seen_throughout"), false);
  EXPECT_EQ(main_loop(report).at("estimated"), true);
}

TEST_F(Replay, AQuietCaseFailsOnStarvationAndOnAFindingAtStartUp) {
  const CaseRun quiet{script("cases/quiet_sleep.js"), "ptrace"};
  const Json tape = load_tape(taped(quiet));
  for (const auto& [kind, phase] :
       {std::pair{"cpu_starved", "timers"}, std::pair{"long_callback", "startup"}}) {
    Json report = report_from(tape);
    report["findings"].push_back(
        {{"kind", kind}, {"phase", phase}, {"pid", 1}, {"tid", 1}, {"stack", Json::array()}});
    EXPECT_NONFATAL_FAILURE(expect_case_holds(quiet, report, tape.at("output"), Noise::counted), kind);
  }
}

TEST(Expectation, HoldsOnlyWhenTrue) {
  const Json facts = Json::parse(R"({"a": 101, "b": 100, "kind": "x", "unmeasured": null})");
  for (const char* line : {"/a = 101", "/kind = \"x\"", "/kind has x", "/kind lacks y", "/a in 100..101",
                           "/a within 2% of /b"}) {
    EXPECT_TRUE(holds(line, facts));
  }
  for (const char* line : {"/a = 100", "/kind has y", "/kind lacks x", "/a has 1", "/a in 0..100",
                           "/a in 102..200", "/a within 0.5% of /b", "/missing = 1", "/unmeasured in 0..1"}) {
    EXPECT_FALSE(holds(line, facts)) << line;
  }
}

}  // namespace
}  // namespace loopscope::testing_support
