// Traces a few of the programs in tests/targets/cases live. tests/capture replays the others.
#include "tests/support/case_run.hpp"

namespace loopscope::testing_support {
namespace {

class LiveCase : public TracingTest, public ::testing::WithParamInterface<CaseRun> {
  void SetUp() override {
    if (GetParam().detail != "ptrace") TracingTest::SetUp();
  }
};

TEST_P(LiveCase, Holds) {
  const CaseFile settings = read_case(GetParam().file);
  if (!can_run(settings)) GTEST_SKIP() << "this Node lacks " << settings.needs;
  Command command = record(Arguments{"--json", "report.json"} + GetParam().arguments());
  command.environment = settings.environment;
  const Outcome outcome = run(command);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_case_holds(GetParam(), read_json("report.json"), outcome.out, Noise::excused);
  if (HasFailure()) std::cout << outcome.err;
}

INSTANTIATE_TEST_SUITE_P(Targets, LiveCase, ::testing::ValuesIn(live_case_runs()));

}  // namespace
}  // namespace loopscope::testing_support
