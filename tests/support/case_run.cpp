#include "tests/support/case_run.hpp"

#include <span>

namespace loopscope::testing_support {
namespace {

/// These have no tape: it would be too large, or the case is about not harming the target.
constexpr std::array only_live{"native_spin_on_descriptor.phases", "quiet_file_reader.phases",
                               "spin_on_immediates.phases",        "quiet_large_pages.phases",
                               "syscalls_are_undisturbed.phases",  "syscalls_are_undisturbed.ptrace",
                               "woken_by_empty_reads.phases"};
/// These are traced live as well, for the eBPF programs, which a replay does not run.
constexpr std::array also_live{"agrees_with_node.callbacks", "depths_in_node.phases",
                               "pool_origins.phases",        "pool_work_kinds.phases",
                               "tick_countdown.sample",      "tick_in_worker.phases",
                               "request_after_await.phases", "request_fills_pool.phases"};

std::vector<CaseRun> all_case_runs() {
  std::vector<CaseRun> runs;
  for (const auto& file : all_cases()) {
    for (const std::string& detail : read_case(file).details) runs.push_back({file, detail});
    runs.push_back({file, "ptrace"});
  }
  return runs;
}

bool is_among(const CaseRun& run, std::span<const char* const> names) {
  return std::ranges::count(names, run.name()) != 0;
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

}  // namespace

Arguments CaseRun::arguments() const {
  const CaseFile settings = read_case(file);
  const Arguments source = detail == "ptrace" ? Arguments{"--backend", "ptrace"}
                                              : Arguments{"--backend", "bpf", "--detail", detail};
  return source + settings.record_arguments + Arguments{"--"} + settings.command;
}

std::vector<std::filesystem::path> all_cases() {
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(script("cases")), {});
  std::erase_if(files, [](const auto& file) { return file.extension() == ".md"; });
  std::ranges::sort(files);
  return files;
}

std::vector<CaseRun> taped_case_runs() {
  std::vector<CaseRun> runs = all_case_runs();
  std::erase_if(runs, [](const CaseRun& run) { return is_among(run, only_live); });
  return runs;
}

std::vector<CaseRun> live_case_runs() {
  std::vector<CaseRun> runs = all_case_runs();
  std::erase_if(runs,
                [](const CaseRun& run) { return !is_among(run, only_live) && !is_among(run, also_live); });
  if (runs.size() != only_live.size() + also_live.size())
    throw std::runtime_error("a live run names no case");
  return runs;
}

bool can_run(const CaseFile& expected) {
  if (expected.needs.empty()) return true;
  const Outcome answer = run({{node(), "-p", "(" + expected.needs + ") ? 'yes' : 'no'"}});
  if (answer.status != 0) throw std::runtime_error(answer.err);
  return answer.out == "yes\n";
}

std::string stack_text(const Json& stack) {
  std::string text;
  for (const Json& frame : stack) {
    text += (text.empty() ? "" : " < ") + frame.at("function").get<std::string>() +
            (frame.at("recursive") == true ? " (recursive)" : "");
  }
  return text;
}

void expect_case_holds(const CaseRun& run, const Json& report, const std::string& target_output,
                       Noise noise) {
  const CaseFile expected = read_case(run.file);
  EXPECT_EQ(report.at("complete"), true);
  EXPECT_EQ(report.at("lost_events"), 0);
  EXPECT_EQ(report.at("losses").at("readings"), 0) << report.at("notes");

  const Json findings =
      noise == Noise::excused ? findings_of(report, expected.finding) : report.at("findings");
  std::vector<std::string> kinds;
  for (const Json& finding : findings) {
    if (std::ranges::count(expected.allowed, finding.at("kind").get<std::string>()) == 0)
      kinds.push_back(finding.at("kind"));
  }
  EXPECT_EQ(kinds, expected.finding == "none" ? Arguments{} : Arguments{expected.finding});

  const Json facts = facts_of(report, findings, target_output);
  for (const std::string& expectation : expected.expectations) EXPECT_TRUE(holds(expectation, facts));
  if (run.detail == "sample" || run.detail == "ptrace") return;
  for (const std::string& expectation : expected.timed_expectations) EXPECT_TRUE(holds(expectation, facts));
}

}  // namespace loopscope::testing_support
