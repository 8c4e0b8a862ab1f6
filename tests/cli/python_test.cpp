// The verdicts on asyncio programs, in real time. tests/readers checks what is read from each Python.
#include "tests/support/other_runtimes.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* python_faults = "python/faults.py";

class Asyncio : public TracingTest {
 protected:
  Json trace(const PythonRun& how, const Arguments& faults) {
    text_ = run(record(Arguments{"--backend", how.backend, "--", python_of(how.version),
                                 script(python_faults), how.loop} +
                       faults))
                .err;
    return findings_of(report_ = exported_report());
  }

  static Arguments kinds_of(const Json& findings) {
    Arguments kinds;
    for (const Json& finding : findings) kinds.push_back(finding.at("kind"));
    return kinds;
  }

  static void expect_culprit(const Json& finding, const std::string& function, const std::string& comment) {
    ASSERT_TRUE(finding.at("culprit").is_object()) << finding;
    EXPECT_EQ(finding.at("culprit").at("function"), function);
    EXPECT_EQ(finding.at("culprit").at("line"), line_marked(python_faults, comment));
  }

  std::string text_;
  Json report_;
};

class AsyncioOn : public Asyncio, public ::testing::WithParamInterface<PythonRun> {
  void SetUp() override {
    Asyncio::SetUp();
    if (!IsSkipped()) require_program(python_of(GetParam().version));
  }
};

TEST_P(AsyncioOn, NamesEachFault) {
  const Json findings =
      trace(GetParam(), {"slow_task", "blocking_call", "full_executor", "gil_between_syscalls"});
  ASSERT_THAT(kinds_of(findings),
              ElementsAre("long_callback", "blocking_call", "pool_saturation", "gil_contention"))
      << text_;
  EXPECT_EQ(main_loop(report_).at("runtime"), "python");
  EXPECT_GE(main_loop(report_).at("queues").at("tasks").at("max"), 2);

  expect_culprit(findings[0], "compute", "computes");
  EXPECT_EQ(findings[0].at("task"), "slow_task");
  EXPECT_EQ(findings[0].at("phase"), GetParam().loop == "uvloop" ? Json("idle") : Json());
  EXPECT_EQ(findings[0].at("stack").back().at("line"), line_marked(python_faults, "awaits"));
  EXPECT_THAT(findings[0].at("advice"), HasSubstr("ProcessPoolExecutor"));

  expect_culprit(findings[1], "blocking_call", "blocks");
  EXPECT_THAT(findings[1].at("advice"), HasSubstr("asyncio.to_thread"));

  expect_culprit(findings[2], "full_executor", "submits");
  EXPECT_EQ(findings[2].at("pool").at("size"), 2);
  EXPECT_EQ(findings[2].at("pool").at("running").at(0).at("kind"), "call_billing");

  expect_culprit(findings[3], "build_index", "holds the GIL");
  EXPECT_EQ(findings[3].at("gil").at("holder").at("name"), "indexer");
}

INSTANTIATE_TEST_SUITE_P(Pythons, AsyncioOn,
                         ::testing::Values(PythonRun{"debian", "uvloop"},
                                           PythonRun{"3.12", "asyncio", "ptrace"},
                                           PythonRun{"3.13", "asyncio"},
                                           PythonRun{"3.14", "uvloop", "ptrace"}),
                         [](const auto& test) { return test.param.name(); });

TEST_F(Asyncio, AFloodAndACollectionAreNotLongCallbacks) {
  const Json findings = trace({"debian", "asyncio"}, {"flood", "collection"});
  ASSERT_THAT(kinds_of(findings), ElementsAre("callback_flood", "gc_pause")) << text_;
  expect_culprit(findings[1], "collection", "collects");
  EXPECT_GT(main_loop(report_).at("queues").at("ready").at("max"), 100);
}

TEST_F(Asyncio, AConvoyIsNamedThoughNoWaitIsAStall) {
  const Json findings = trace({"debian", "asyncio"}, {"gil_convoy"});
  ASSERT_THAT(kinds_of(findings), ElementsAre("gil_convoy")) << text_;
  expect_culprit(findings[0], "build_index", "holds the GIL");
}

TEST_F(Asyncio, ASpinIsToldFromQuickIo) {
  EXPECT_THAT(kinds_of(trace({"debian", "asyncio"}, {"spin", "quick_io"})),
              ElementsAre("busy_spin", "loop_saturation"))
      << text_;
}

TEST_F(Asyncio, AUserWithoutPrivilegesGetsTheLineAndNoFalseAlarm) {
  text_ = run(as_nobody({"record", "-o", "run.loop", "--", debians_python, share(script(python_faults)),
                         "asyncio", "none", "blocking_call"}))
              .err;
  const Json findings = findings_of(exported_report());
  ASSERT_THAT(kinds_of(findings), ElementsAre("blocking_call")) << text_;
  expect_culprit(findings[0], "blocking_call", "blocks");
}

TEST_F(Asyncio, ForkedWorkersAreFollowedAndAChildOfALoopHasNone) {
  for (const char* loop : {"asyncio", "uvloop"}) {
    text_ = run(record({"--", debians_python, script("python/workers.py"), loop})).err;
    const Json findings = findings_of(exported_report());
    ASSERT_THAT(kinds_of(findings), ElementsAre("blocking_call")) << text_;
    EXPECT_EQ(findings[0].at("culprit").at("line"), line_marked("python/workers.py", "blocks"));
  }
}

TEST_F(Asyncio, ALoopThatStartsLateHasItsWholeStall) {
  text_ = run(record({"--", debians_python, script("python/late_loops.py")})).err;
  const Json findings = findings_of(exported_report());
  ASSERT_THAT(kinds_of(findings), ElementsAre("blocking_call", "blocking_call")) << text_;
  EXPECT_EQ(findings[0].at("culprit").at("line"), line_marked("python/late_loops.py", "blocks"));
  const Json& before = findings[0].at("held_before_ms");
  EXPECT_NEAR(findings[0].at("duration_ms").get<double>() + (before.is_null() ? 0 : before.get<double>()),
              200, 40);
}

TEST_F(Asyncio, AnUnknownPythonKeepsItsStallsAndSaysWhatIsMissing) {
  require_program(python_of("3.15"));
  if (IsSkipped() || HasFailure()) return;
  const Json findings = trace({"3.15", "asyncio"}, {"slow_task"});
  ASSERT_THAT(kinds_of(findings), ElementsAre("long_callback")) << text_;
  EXPECT_EQ(findings[0].at("culprit"), nullptr);
  EXPECT_EQ(main_loop(report_).at("runtime"), "epoll");
  EXPECT_THAT(report_.at("notes").dump(), HasSubstr("3.11 to 3.14"));
}

}  // namespace
}  // namespace loopscope::testing_support
