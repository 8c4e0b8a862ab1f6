// Records every program in tests/targets/cases, and checks the report against the program's opening comment.
#include <set>

#include "tests/cli/case_file.hpp"

namespace loopscope::testing_support {
namespace {

struct CaseRun {
  std::filesystem::path file;
  std::string detail;  ///< or "ptrace", for that backend

  // CTest names each test after this.
  friend std::ostream& operator<<(std::ostream& out, const CaseRun& self) {
    return out << self.file.stem().string() << '.' << self.detail;
  }
};

std::vector<CaseRun> all_case_runs() {
  const std::set<std::filesystem::path> files(std::filesystem::directory_iterator(script("cases")), {});
  std::vector<CaseRun> runs;
  for (const auto& file : files) {
    if (file.extension() == ".md") continue;
    for (const std::string& detail : read_case(file).details) runs.push_back({file, detail});
    runs.push_back({file, "ptrace"});
  }
  return runs;
}

std::string stack_text(const Json& stack) {
  std::string text;
  for (const Json& frame : stack) {
    text += (text.empty() ? "" : " < ") + frame.at("function").get<std::string>() +
            (frame.at("recursive") == true ? " (recursive)" : "");
  }
  return text;
}

Json facts_of(const Json& report, const Json& findings, const std::string& target_output) {
  Json facts = report;
  facts["main"] = main_loop(report);
  if (!report.at("pools").empty()) facts["pool"] = report.at("pools").front();
  if (!target_output.empty()) facts["target"] = Json::parse(target_output);
  facts["said"]["notes"] = report.at("notes").dump();
  if (!findings.empty()) {
    facts["said"]["stack"] = stack_text(findings.front().at("stack"));
    Json& finding = facts["finding"] = findings.front();
    finding["thread"] = finding.at("tid") == finding.at("pid") ? "main" : "worker";
  }
  return facts;
}

class Case : public TracingTest, public ::testing::WithParamInterface<CaseRun> {
  void SetUp() override {
    if (GetParam().detail != "ptrace") TracingTest::SetUp();
  }
};

TEST_P(Case, Holds) {
  const auto& [file, detail] = GetParam();
  const CaseFile expected = read_case(file);
  if (!expected.needs.empty()) {
    const Outcome answer = run({{node(), "-p", "(" + expected.needs + ") ? 'yes' : 'no'"}});
    ASSERT_EQ(answer.status, 0) << answer.err;
    if (answer.out == "no\n") GTEST_SKIP() << "this Node lacks " << expected.needs;
  }
  const Arguments source = detail == "ptrace" ? Arguments{"--backend", "ptrace"}
                                              : Arguments{"--backend", "bpf", "--detail", detail};
  Command command = record(source + Arguments{"--json", "report.json"} + expected.record_arguments +
                           Arguments{"--"} + expected.command);
  command.environment = expected.environment;
  const Outcome outcome = run(command);
  ASSERT_EQ(outcome.status, 0) << outcome.err;

  const Json report = read_json("report.json");
  EXPECT_EQ(report.at("complete"), true);
  EXPECT_EQ(report.at("lost_events"), 0);

  const Json findings = findings_of(report, expected.finding);
  std::vector<std::string> kinds;
  for (const Json& finding : findings) {
    if (std::ranges::count(expected.allowed, finding.at("kind").get<std::string>()) == 0)
      kinds.push_back(finding.at("kind"));
  }
  EXPECT_EQ(kinds, expected.finding == "none" ? Arguments{} : Arguments{expected.finding});

  const Json facts = facts_of(report, findings, outcome.out);
  for (const std::string& expectation : expected.expectations) EXPECT_TRUE(holds(expectation, facts));
  if (detail != "sample" && detail != "ptrace") {
    for (const std::string& expectation : expected.timed_expectations) EXPECT_TRUE(holds(expectation, facts));
  }
  if (HasFailure()) std::cout << outcome.err;
}

INSTANTIATE_TEST_SUITE_P(Targets, Case, ::testing::ValuesIn(all_case_runs()));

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
