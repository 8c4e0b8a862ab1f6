// Bun and Deno get true stalls and busy time, and a note in place of lines.
#include <csignal>

#include "tests/support/other_runtimes.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Engine : public TracingTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    TracingTest::SetUp();
    if (!IsSkipped()) require_program(running("").front());
  }

  Arguments running(const std::string& order) const {
    const std::string packages = LOOPSCOPE_RUNTIMES_DIR "/node_modules/";
    const std::string file =
        GetParam() == "bun" ? "@oven/bun-linux-x64/bin/bun" : "@deno/linux-x64-glibc/deno";
    return {packages + file, "run", script("other_loops/engine.mjs"), order};
  }

  /// They keep their caches in the test's folder, and ask no server for anything.
  Command offline(Command command) const {
    command.environment = {{"HOME", folder_.path()}, {"DENO_NO_UPDATE_CHECK", "1"}, {"DO_NOT_TRACK", "1"}};
    return command;
  }

  Json report_of(const Arguments& arguments) {
    text_ = run(offline(record(arguments))).err;
    return exported_report();
  }

  std::string text_;
};

TEST_P(Engine, HasItsStallAndNoCulprit) {
  const Json report = report_of(Arguments{"--"} + running("stall"));
  const Json findings = findings_of(report);
  ASSERT_EQ(findings.size(), 1) << text_;
  EXPECT_EQ(findings[0].at("kind"), "long_callback");
  EXPECT_NEAR(findings[0].at("duration_ms"), 300, 60);
  EXPECT_EQ(findings[0].at("culprit"), nullptr);
  EXPECT_THAT(findings[0].at("advice"), HasSubstr("a Worker"));
  EXPECT_EQ(main_loop(report).at("runtime"), GetParam());
  EXPECT_GT(main_loop(report).at("utilization"), 0.2);
}

TEST_P(Engine, IsHealthyWhenIdleAndSaysWhyThereAreNoLines) {
  const Json report = report_of(Arguments{"--"} + running("nothing"));
  EXPECT_THAT(findings_of(report), IsEmpty()) << text_;
  EXPECT_EQ(report.at("loops").size(), 1) << text_;
  EXPECT_GT(main_loop(report).at("waiting_ms"), 500);
  EXPECT_THAT(report.at("notes").dump(), HasSubstr("no JavaScript function or line"));
}

TEST_P(Engine, IsFoundWhenAlreadyStuck) {
  Process target(offline(in_folder(running("hang"))));
  target.wait_for_out("begun");
  Process tracer(record({"-p", std::to_string(target.pid())}));
  tracer.wait_for_err("STUCK");
  tracer.signal(SIGINT);
  text_ = tracer.wait_for_exit().err;
  const Json findings = exported_report().at("findings");
  ASSERT_EQ(findings.size(), 1) << text_;
  EXPECT_EQ(findings[0].at("tid"), target.pid());
}

INSTANTIATE_TEST_SUITE_P(JavaScript, Engine, ::testing::Values("bun", "deno"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace loopscope::testing_support
