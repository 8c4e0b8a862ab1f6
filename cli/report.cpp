#include <unistd.h>

#include <memory>

#include "cli/output_file.hpp"
#include "cli/terminal.hpp"
#include "cli/verb.hpp"
#include "exporters/text/report.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/recording/reader.hpp"

namespace loopscope::cli {
namespace {

int print_report(const std::filesystem::path& recording) {
  trace::Analysis analysis;
  trace::replay(recording, analysis);
  OutputFile output(OutputFile::standard_output);
  output.write(exporters::text_report(analysis.report(), style_for(STDOUT_FILENO)));
  return exit_done;
}

}  // namespace

Verb report_verb() {
  const auto recording = std::make_shared<std::filesystem::path>();
  return {
      .name = "report",
      .summary = "Print the verdict and the figures of a recording",
      .positionals = {{"FILE", "A recording (.loop)", [=](const std::string& path) { *recording = path; }}},
      .examples = "  loopscope report app.loop",
      .run = [=] { return print_report(*recording); },
  };
}

}  // namespace loopscope::cli
