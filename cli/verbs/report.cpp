#include <unistd.h>

#include <memory>

#include "cli/command_line/ignore_option.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/progress_bar.hpp"
#include "cli/output/terminal.hpp"
#include "cli/recordings/recording_input.hpp"
#include "exporters/text/report.hpp"
#include "trace/analysis/analysis.hpp"

namespace loopscope::cli {
namespace {

int print_report(const RecordingInput& input, const trace::IgnoreList& ignored) {
  trace::Analysis analysis({}, input.window);
  ProgressBar bar("Reading");
  input.read(analysis, [&](double share) { bar.show(share); });
  bar.wipe();
  trace::Report report = analysis.report();
  ignored.set_aside(report);
  OutputFile output(OutputFile::standard_output);
  output.write(exporters::text_report(report, style_for(STDOUT_FILENO)));
  return exit_done;
}

}  // namespace

Verb report_verb() {
  const auto input = std::make_shared<RecordingInput>();
  const auto ignored = std::make_shared<trace::IgnoreList>();
  std::vector<Option> options = input->options();
  options.push_back(ignore_option(*ignored));
  return {
      .name = "report",
      .summary = "Print the verdict and the figures of a recording",
      .options = std::move(options),
      .positionals = {input->positional()},
      .examples =
          "  loopscope report app.loop\n"
          "  loopscope report app.loop --from 2s --to 5s",
      .run = [=] { return print_report(*input, *ignored); },
  };
}

}  // namespace loopscope::cli
