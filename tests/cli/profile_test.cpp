// The profile of real processes, on both backends.
#include <cmath>
#include <csignal>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::HasSubstr;

Json function_in(const Json& profile, const std::string& name) {
  for (const Json& function : profile.at("functions")) {
    if (function.at("function") == name) return function;
  }
  throw std::runtime_error("no " + name + " in " + profile.dump());
}

/// Five standard errors of a share. A busy machine gives fewer samples, and so says less.
double sampling_error_of(const Json& profile) {
  return 5 * 0.5 / std::sqrt(profile.at("samples").get<double>());
}

/// 30 MB. Its second line comes from line 41 of app.ts, and millions of segments follow.
std::string large_source_map() {
  std::string map = R"({"version":3,"sources":["app.ts"],"names":[],"mappings":"AAuCA;AACA;AACA;AAAA)";
  for (int segment = 0; segment < 1'400'000; ++segment) map += ",CAAC";
  map += R"(","sourcesContent":[")";
  map.resize(30'000'000, 'x');
  return map + R"("]})";
}

class Profile : public TracingTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "ptrace") TracingTest::SetUp();
  }
  static Arguments source() {
    return GetParam() == "ptrace" ? Arguments{"--backend", "ptrace"}
                                  : Arguments{"--backend", "bpf", "--detail", GetParam()};
  }
  /// Returns what the program printed.
  std::string record_program(const Arguments& options, const Arguments& arguments) const {
    const Outcome outcome = run(record(source() + options + Arguments{"--", node()} + arguments));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }
};

TEST_P(Profile, AgreesWithTheProgramWhateverItsBeat) {
  const Json truth = Json::parse(record_program({"--rate", "500Hz"}, {script("shares.js"), "1500"}));
  const Json profile = main_loop(exported_report()).at("profile");
  const double first = function_in(profile, "firstJob").at("total_ms");
  const double second = function_in(profile, "secondJob").at("total_ms");
  EXPECT_NEAR(first / (first + second), truth.at("first").get<double>(), sampling_error_of(profile));
  EXPECT_NEAR(profile.at("phases_ms").at("check").get<double>() / (first + second), 1, 0.1);
  EXPECT_EQ(function_in(profile, "firstJob").at("line"), 15);
}

TEST_P(Profile, WeighsAStallAndShortSleepsByTheirTime) {
  // Both sleep, so that they take the same time however busy the machine is.
  folder_.write("app.js", R"(
    const nap = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    const timed = (job) => { const began = performance.now(); job(); return performance.now() - began; };
    function stall() { nap(500); }
    function doze() { nap(5); }
    let dozed = 0;
    (function turn() {
      if ((dozed += timed(doze)) < 1000) return setTimeout(turn, 3);
      const stalled = timed(stall);
      console.log(stalled / (stalled + dozed));
    })();)");
  const double truth = std::stod(record_program({}, {"app.js"}));
  const Json profile = main_loop(exported_report()).at("profile");
  const double stall = function_in(profile, "stall").at("total_ms");
  const double doze = function_in(profile, "doze").at("total_ms");
  EXPECT_NEAR(stall / (stall + doze), truth, 0.12);
  EXPECT_GE(profile.at("activities_ms").at("asleep").get<double>(), 0.9 * (stall + doze));
}

TEST_P(Profile, AnIdleLoopTakesNoSamples) {
  const auto target = start_obedient();
  wait_for_state(target->pid(), 'S');
  EXPECT_EQ(attach(*target, source() + Arguments{"--rate", "1000", "-d", "300ms"})->wait_for_exit().status,
            0);
  EXPECT_EQ(main_loop(exported_report()).at("profile").at("samples"), 0);
}

TEST_P(Profile, RateZeroTurnsItOffAndKeepsAStallsStacks) {
  record_program({"--rate", "0"}, {script("cases/long_timer.js")});
  const Json report = exported_report();
  EXPECT_EQ(main_loop(report).at("profile"), nullptr);
  EXPECT_NE(findings_of(report, "long_callback").at(0).at("culprit"), nullptr);
}

TEST_P(Profile, ALargeSourceMapLosesNoSample) {
  // The program ends before the map has been read.
  folder_.write("app.js.map", large_source_map());
  folder_.write(
      "app.js",
      "function work(t) {\nwhile (Date.now() < t); }\nsetTimeout(() => work(Date.now() + 250), 30);\n"
      "//# sourceMappingURL=app.js.map\n");
  record_program({"--rate", "1000"}, {"app.js"});
  const Json report = exported_report();
  EXPECT_EQ(report.at("losses").at("stack_samples"), 0);
  const Json profile = main_loop(report).at("profile");
  const Json work = function_in(profile, "work");
  EXPECT_EQ(work.at("file"), (folder_.path() / "app.ts").string());
  EXPECT_EQ(work.at("hot_line"), 41);
  EXPECT_GT(work.at("total_ms").get<double>(), 0.8 * profile.at("phases_ms").at("timers").get<double>());
}

INSTANTIATE_TEST_SUITE_P(Sources, Profile, ::testing::Values("phases", "sample", "ptrace"),
                         [](const auto& source) { return source.param; });

using BusyLoop = TracingTest;

TEST_F(BusyLoop, FailsACheckOnlyWhenAskedAndDiffLeadsWithTheFix) {
  EXPECT_EQ(run(loopscope({"record", "-o", "before.loop", "--", node(), script("shares.js"), "1400"})).status,
            0);
  const auto check = [&](const Arguments& limits) {
    return run(loopscope(Arguments{"check", "before.loop"} + limits));
  };
  EXPECT_EQ(check({}).status, 0);
  EXPECT_THAT(check({}).out, HasSubstr("--fail-on default,loop_saturation"));
  EXPECT_EQ(check({"--fail-on", "loop_saturation"}).status, 1);
  EXPECT_EQ(check({"--max-busy", "100%", "--max-delay", "1s"}).status, 0);
  EXPECT_THAT(check({"--max-busy", "80 %"}), ::testing::FieldsAre(1, HasSubstr("firstJob at shares.js"), ""));
  EXPECT_THAT(check({"--max-delay", "500us"}), ::testing::FieldsAre(1, HasSubstr("DELAYED"), ""));

  folder_.write("fixed.js", "setTimeout(() => {}, 300);");
  EXPECT_EQ(run(loopscope({"record", "-o", "after.loop", "--", node(), "fixed.js"})).status, 0);
  EXPECT_THAT(run(loopscope({"diff", "before.loop", "after.loop"})).out,
              ::testing::StartsWith("LESS:   placeInBeat at shares.js"));
}

TEST_F(BusyLoop, InspectWaitsForALargeSourceMap) {
  folder_.write("app.js.map", large_source_map());
  folder_.write(
      "app.js",
      "function work() { require('fs').writeSync(1, 'stuck\\n');\nfor (;;); }\nsetTimeout(work, 30);\n"
      "//# sourceMappingURL=app.js.map\n");
  Process target(in_folder({node(), "app.js"}));
  target.wait_for_out("stuck");
  const Json look =
      Json::parse(run(loopscope({"inspect", "--json", "-p", std::to_string(target.pid())})).out);
  EXPECT_EQ(main_loop(look).at("stuck"), true);
  EXPECT_THAT(main_loop(look).at("stack").dump(), HasSubstr("app.ts"));
}

TEST_F(BusyLoop, ShowsItsStackInInspectAndItsFunctionsInTop) {
  Process target(in_folder({node(), script("shares.js")}));
  target.wait_for_out("busy");
  const std::string pid = std::to_string(target.pid());
  const Json loop = main_loop(Json::parse(run(loopscope({"inspect", "--json", "-p", pid})).out));
  EXPECT_THAT(loop.at("stack").dump(), HasSubstr("whileInBeat"));

  Process top(loopscope({"top", "-i", "100ms", "-p", pid}));
  top.wait_for_out("at shares.js");
  top.wait_for_out("NOW loop saturation");
  top.signal(SIGINT);
  EXPECT_THAT(top.wait_for_exit().err, HasSubstr("firstJob at shares.js"));
}

}  // namespace
}  // namespace loopscope::testing_support
