#include <fmt/format.h>

#include <memory>

#include "cli/command_line/arguments.hpp"
#include "cli/command_line/verb.hpp"
#include "cli/output/chrome_size.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/progress_bar.hpp"
#include "cli/output/terminal.hpp"
#include "cli/recordings/recording_input.hpp"
#include "exporters/formats.hpp"
#include "exporters/sampled_loops.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

using exporters::Format;

struct ExportSettings {
  RecordingInput input;
  std::filesystem::path output = OutputFile::standard_output;
  const Format* format = nullptr;
};

/// Passes events on, and keeps what a warning needs, such as the reader's last word on a damaged recording.
struct RecordingHealth final : trace::EventSink {
  explicit RecordingHealth(trace::EventSink& sink) : next(sink) {}

  void on_event(const trace::Event& event) override {
    if (const auto* note = std::get_if<trace::Note>(&event.payload)) last_note = note->text;
    if (const auto* began = std::get_if<trace::RecordingBegan>(&event.payload)) {
      lacks_profile = began->sample_rate == 0;
      stall_threshold = began->stall_threshold;
    }
    if (const auto* lost = std::get_if<trace::Lost>(&event.payload)) losses.add(*lost, stall_threshold);
    is_whole = std::holds_alternative<trace::RecordingEnded>(event.payload);
    next.on_event(event);
  }

  trace::EventSink& next;
  std::string last_note;
  trace::Duration stall_threshold{};
  trace::Losses losses;
  bool is_whole = false;
  bool lacks_profile = false;
};

void warn_of_size(const OutputFile& output, const trace::Window& window, double share_read) {
  if (!window.is_everything() || share_read == 0) return warn_of_chrome_size("will be over", output.size());
  warn_of_chrome_size("will be about",
                      static_cast<std::uint64_t>(static_cast<double>(output.size()) / share_read));
}

int run_export(const ExportSettings& settings) {
  const Format& format = *settings.format;
  OutputFile output(settings.output);
  output.refuse_same_file(settings.input.path == trace::standard_input ? "/dev/stdin" : settings.input.path,
                          "the recording");
  if (format.is_binary && output.is_terminal())
    throw UsageError(fmt::format(
        "the {} format is binary, and the output is a terminal. Name a file with -o.", format.name));

  const auto exporter = format.open(output, settings.input.window);
  RecordingHealth health(*exporter);
  ProgressBar bar("Exporting");
  bool may_warn = format.name == "chrome";
  const auto check_size = [&](double share) {
    if (!may_warn || output.size() <= largest_chrome_trace) return;
    may_warn = false;
    bar.wipe();
    warn_of_size(output, settings.input.window, share);
  };
  settings.input.read(health, [&](double share) {
    check_size(share);
    if (!output.is_terminal()) bar.show(share);
  });
  exporter->finish();
  output.finish();
  check_size(1);
  bar.wipe();
  if (!health.is_whole) print_error("warning: " + health.last_note);
  // Not every format of profile has a place for notes.
  if (format.is_profile) {
    for (const std::string& note : health.losses.notes()) print_error("warning: " + note);
  }
  if (format.is_profile && health.lacks_profile)
    print_error(
        fmt::format("warning: {} For one, record again with --rate above 0.", exporters::no_profile_note));
  return exit_done;
}

Option format_option(const std::shared_ptr<ExportSettings>& settings) {
  Choices names;
  std::vector<std::string> summaries;
  for (const Format& format : exporters::formats()) {
    names.push_back(format.name);
    summaries.push_back(fmt::format("{} ({})", format.name, format.summary));
  }
  return {.flags = "-f,--format",
          .value_name = "FORMAT",
          .help = fmt::to_string(fmt::join(summaries, ", ")),
          .handle =
              [=](const std::string& name) {
                settings->format = &exporters::formats()[parse_choice(name, names)];
              },
          .required = true,
          .choices = names};
}

}  // namespace

Verb export_verb() {
  const auto settings = std::make_shared<ExportSettings>();
  std::vector<Option> options{format_option(settings),
                              {"-o,--output", "OUT", "Write here, not to stdout; with gzip if it ends in .gz",
                               [=](const std::string& path) { settings->output = path; }}};
  for (Option& option : settings->input.options()) options.push_back(std::move(option));
  return {
      .name = "export",
      .summary = "Convert a recording to a web page, a JSON report, a trace or a profile",
      .options = std::move(options),
      .positionals = {settings->input.positional()},
      .examples =
          "  loopscope export app.loop --format html -o app.html\n"
          "  loopscope export app.loop --format json | jq .findings\n"
          "  loopscope export app.loop --format pprof -o app.pb.gz\n"
          "  loopscope export app.loop --format cpuprofile -o app.cpuprofile\n"
          "  loopscope export app.loop --format perfetto --from 2s --to 5s -o app.pftrace.gz",
      .run = [=] { return run_export(*settings); },
  };
}

}  // namespace loopscope::cli
