#include "exporters/text/diff.hpp"

#include <unistd.h>

#include <memory>

#include "cli/command_line/verb.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/terminal.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/recording/reader.hpp"

namespace loopscope::cli {
namespace {

trace::Report report_of(const std::filesystem::path& recording) {
  trace::Analysis analysis;
  trace::replay(recording, analysis);
  return analysis.report();
}

int print_diff(const std::filesystem::path& before, const std::filesystem::path& after) {
  const trace::Report earlier = report_of(before);
  OutputFile(OutputFile::standard_output)
      .write(exporters::text_diff(earlier, report_of(after), style_for(STDOUT_FILENO)));
  return exit_done;
}

}  // namespace

Verb diff_verb() {
  const auto paths = std::make_shared<std::pair<std::string, std::string>>();
  return {
      .name = "diff",
      .summary = "Say what changed between two recordings",
      .positionals = {{"BEFORE", "A recording (.loop)",
                       [=](const std::string& path) { paths->first = path; }},
                      {"AFTER", "Another", [=](const std::string& path) { paths->second = path; }}},
      .examples = "  loopscope diff main.loop branch.loop",
      .run = [=] { return print_diff(paths->first, paths->second); },
  };
}

}  // namespace loopscope::cli
