// Checks the programs in project/, which use real packages: each as it is, and with a stall planted in it.
#include <csignal>

#include "tests/support/case_run.hpp"
#include "tests/support/request_scenes.hpp"

namespace loopscope::testing_support {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

bool has_node(int oldest) {
  return can_run({.needs = "parseInt(process.versions.node) >= " + std::to_string(oldest)});
}

class Project : public TracingTest {
 protected:
  void SetUp() override {
    TracingTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    const fs::path packages = LOOPSCOPE_PACKAGES_DIR "/node_modules";
    ASSERT_TRUE(fs::exists(packages)) << "scripts/test installs " << packages;
    fs::copy(LOOPSCOPE_TESTS_DIR "/packages/project", folder_.path(), fs::copy_options::recursive);
    fs::create_directory_symlink(packages, folder_.path() / "node_modules");
  }

  /// `check`, of Node with these arguments. The run is saved in run.loop.
  Command check(const Arguments& arguments, bool is_faulty) const {
    Command command = loopscope(Arguments{"check", "-o", "run.loop", "--", node()} + arguments);
    // Without the first two, pm2 asks its makers' server for a newer version.
    command.environment = {{"PM2_DISCRETE_MODE", "true"},
                           {"PM2_DISABLE_VERSION_CHECK", "true"},
                           {"PM2_HOME", folder_.path() / "pm2"},
                           {"TMPDIR", folder_.path()},
                           {"NO_COLOR", "1"}};
    if (is_faulty) command.environment["STALL_MS"] = "300";
    return command;
  }

  static void expect_verdict(const Outcome& outcome, bool is_faulty) {
    EXPECT_EQ(outcome.status, is_faulty ? 1 : 0) << outcome.out << outcome.err;
    if (!is_faulty) return;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("Where buildReport at"), HasSubstr("report.js:3")));
  }
};

struct Program {
  std::string name;
  Arguments arguments;
  int oldest_node = 0;
  friend std::ostream& operator<<(std::ostream& out, const Program& self) { return out << self.name; }
};

class RealProgram : public Project, public ::testing::WithParamInterface<Program> {
  void SetUp() override {
    if (!has_node(GetParam().oldest_node)) GTEST_SKIP() << "it needs Node " << GetParam().oldest_node;
    Project::SetUp();
  }
};

TEST_P(RealProgram, PassesWhenHealthy) { expect_verdict(run(check(GetParam().arguments, false)), false); }

TEST_P(RealProgram, FailsWithTheLineOfItsStall) {
  expect_verdict(run(check(GetParam().arguments, true)), true);
}

INSTANTIATE_TEST_SUITE_P(
    Packages, RealProgram,
    ::testing::Values(Program{"jest", {"node_modules/.bin/jest", "suites/jest.test.js"}},
                      Program{"mocha", {"node_modules/.bin/mocha", "suites/mocha.spec.js"}, 20},
                      Program{"vitest", {"node_modules/.bin/vitest", "run", "suites/vitest.test.mjs"}, 20},
                      Program{"node_test", {"--test", "suites/node.js"}},
                      Program{"express", {"express_service.js"}},
                      Program{"express_under_tsx", {"--import", "tsx", "express_service.js"}},
                      Program{"fastify_with_pino", {"fastify_service.js"}},
                      Program{"piscina", {"piscina_pool.js"}}));

TEST_F(Project, AClusterUnderPm2FailsOnlyOnItsOwnStall) {
  for (const bool is_faulty : {false, true}) {
    Process cluster(
        check({"node_modules/.bin/pm2-runtime", "start", "express_service.js", "-i", "2"}, is_faulty));
    for (int served = 0; served < 2; ++served)
      cluster.wait_for_line([](const std::string& line) { return line.ends_with("served"); });
    ::kill(std::stoi(folder_.read("pm2/pm2.pid")), SIGINT);
    expect_verdict(cluster.wait_for_exit(), is_faulty);
    EXPECT_EQ(exported_report().at("loops").size(), 3U);
  }
}

TEST_F(Project, RequestsHaveTheirFrameworksRoutesAndTheirSpansTraces) {
  expect_scenes_hold(in_folder({node(), "request_scenes.js", script("requests/stage.js")}));
}

TEST_F(Project, AnIndirectDependencysStallIsNotTheRunners) {
  if (!has_node(20)) GTEST_SKIP() << "mocha needs Node 20";
  const Outcome outcome = run(check({"node_modules/.bin/mocha", "suites/large_body.spec.js"}, false));
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("body-parser"));
}

TEST_F(Project, ALoggerThatWaitsForItsReaderIsNamedByThePackageThatWasCalled) {
  EXPECT_EQ(run(check({"pino_to_pipe.js"}, false)).status, 0);
  fs::remove(folder_.path() / "log");
  EXPECT_EQ(run(check({"pino_to_pipe.js"}, true)).status, 1);
  const Json finding = findings_of(exported_report()).at(0);
  EXPECT_EQ(finding.at("culprit").at("caller").at("function"), "logOrders");
  EXPECT_THAT(finding.at("advice").get<std::string>(), AllOf(HasSubstr("pino"), Not(HasSubstr("waitAsync"))));
}

TEST_F(Project, AnAddonsJobsHaveItsNameAndAreFoundToBeBoundByTheCpu) {
  EXPECT_EQ(run(check({"log_in.js", "bcrypt"}, false)).status, 1);
  const Json finding = findings_of(exported_report()).at(0);
  EXPECT_EQ(finding.at("pool").at("running").at(0).at("kind"), "bcrypt");
  EXPECT_THAT(finding.at("advice").get<std::string>(), HasSubstr("bound by the CPU"));
}

TEST_F(Project, SlicesOfAHashInJavaScriptAreNotOneCallback) {
  EXPECT_EQ(run(check({"log_in.js", "bcryptjs"}, false)).status, 1);
  const Json finding = findings_of(exported_report()).at(0);
  EXPECT_THAT(finding.at("summary").get<std::string>(), HasSubstr("callbacks in a row"));
  EXPECT_THAT(finding.at("advice").get<std::string>(), HasSubstr("goes to bcryptjs"));
}

}  // namespace
}  // namespace loopscope::testing_support
