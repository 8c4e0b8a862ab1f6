#include <array>
#include <memory>

#include "cli/arguments.hpp"
#include "cli/output_file.hpp"
#include "cli/verb.hpp"
#include "exporters/chrome.hpp"
#include "exporters/folded.hpp"
#include "exporters/json.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/recording/reader.hpp"

namespace loopscope::cli {
namespace {

enum class Format : std::uint8_t { json, chrome, folded };
constexpr std::array<std::string_view, 3> format_names{"json", "chrome", "folded"};

struct Settings {
  std::filesystem::path recording;
  std::filesystem::path output = OutputFile::standard_output;
  Format format = Format::json;
};

trace::Report analyse(const std::filesystem::path& recording) {
  trace::Analysis analysis;
  trace::replay(recording, analysis);
  return analysis.report();
}

void export_chrome(const std::filesystem::path& recording, trace::ByteSink& output) {
  exporters::ChromeTrace chrome(output);
  trace::replay(recording, chrome);
  chrome.finish();
}

int run(const Settings& settings) {
  OutputFile output(settings.output);
  output.refuse_same_file(settings.recording, "the recording");
  switch (settings.format) {
    case Format::json:
      output.write(exporters::json_report(analyse(settings.recording)));
      break;
    case Format::folded:
      exporters::write_folded(analyse(settings.recording), output);
      break;
    case Format::chrome:
      export_chrome(settings.recording, output);
      break;
  }
  output.finish();
  return exit_done;
}

}  // namespace

Verb export_verb() {
  const auto settings = std::make_shared<Settings>();
  const auto set_format = [=](const std::string& name) {
    settings->format = static_cast<Format>(parse_choice(name, format_names));
  };
  return {
      .name = "export",
      .summary = "Convert a recording to a JSON report, a Chrome trace or folded stacks",
      .options = {{"-f,--format", "FORMAT", "json (the report), chrome (a timeline) or folded (stacks)",
                   set_format, true},
                  {"-o,--output", "OUT", "Write here, not to stdout",
                   [=](const std::string& path) { settings->output = path; }}},
      .positionals = {{"FILE", "A recording (.loop)",
                       [=](const std::string& path) { settings->recording = path; }}},
      .examples =
          "  loopscope export app.loop --format json | jq .findings\n"
          "  loopscope export app.loop --format chrome -o trace.json",
      .run = [=] { return run(*settings); },
  };
}

}  // namespace loopscope::cli
