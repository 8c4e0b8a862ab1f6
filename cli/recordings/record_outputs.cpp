#include "cli/recordings/record_outputs.hpp"

#include <fmt/core.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>

#include "cli/output/chrome_size.hpp"
#include "cli/output/terminal.hpp"
#include "exporters/json.hpp"
#include "exporters/text/report.hpp"
#include "exporters/text/words.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

/// As a shell takes it.
std::string quoted(const std::filesystem::path& path) {
  std::string name = exporters::printable(path.string());
  if (name.find_first_of(" '\"$&()*;<>?[]\\`{|}~#!") == std::string::npos) return name;
  std::string result = "'";
  for (const char letter : name) result += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return result + "'";
}

}  // namespace

std::vector<Option> OutputPaths::options(std::string recording_help) {
  const auto set_recording = [this](const std::string& path) {
    recording = path;
    if (::strcasecmp(recording->extension().c_str(), ".json") != 0) return;
    throw UsageError(
        fmt::format("-o names the recording, which is not JSON. For the JSON report use --json {0}, and for "
                    "a Chrome trace "
                    "--chrome {0}.",
                    quoted(*recording)));
  };
  return {
      {"-o,--output", "FILE", std::move(recording_help), set_recording},
      {"--json", "FILE", "Also write the JSON report", [this](const std::string& path) { json = path; }},
      {"--chrome", "FILE", "Also write a Chrome trace", [this](const std::string& path) { chrome = path; }}};
}

RecordOutputs::RecordOutputs(const OutputPaths& paths)
    : announcer_([](const std::string& line) { print_status(line); }, style_for(STDERR_FILENO)),
      analysis_([this](auto moment, const auto& finding) { announcer_.on_finding(moment, finding); }) {
  if (paths.recording) recording_file_.emplace(*paths.recording, OutputFile::Kind::recording);
  if (paths.json) json_file_.emplace(*paths.json);
  if (paths.chrome) chrome_file_.emplace(*paths.chrome);
  for (auto* file : {&recording_file_, &json_file_, &chrome_file_}) {
    if (*file) (*file)->write_in_background();
  }
  for (const auto* document : {&json_file_, &chrome_file_}) {
    if (*document && paths.recording) (*document)->refuse_same_file(*paths.recording, "the recording");
  }
  if (chrome_file_ && paths.json) chrome_file_->refuse_same_file(*paths.json, "the JSON report");
  if (std::ranges::count(std::array{paths.recording, paths.json, paths.chrome}, OutputFile::standard_output) >
      1) {
    throw UsageError("only one output can go to stdout. Give the others a path.");
  }
}

template <typename Action>
bool RecordOutputs::attempt(const Action& action) {
  try {
    action();
    return true;
  } catch (const std::exception&) {
    if (!failure_) failure_ = std::current_exception();
    return false;
  }
}

void RecordOutputs::on_event(const trace::Event& event) {
  // Only now is it sure that there is something to replace the files' old contents with.
  if (std::holds_alternative<trace::RecordingBegan>(event.payload)) {
    if (recording_file_) attempt([&] { recording_.emplace(*recording_file_); });
    if (chrome_file_) attempt([&] { chrome_.emplace(*chrome_file_); });
  }
  analysis_.on_event(event);
  announcer_.review(event.time, analysis_);
  if (recording_ && !attempt([&] { recording_->on_event(event); })) recording_.reset();
  if (chrome_ && !attempt([&] { chrome_->on_event(event); })) chrome_.reset();
}

void RecordOutputs::finish(int report_descriptor, const std::string& preface) {
  announcer_.finish();
  const trace::Report report = analysis_.report();
  const std::string text = preface + exporters::text_report(report, style_for(report_descriptor));
  if (report_descriptor == STDERR_FILENO) {
    print_status("\n" + text + "\n");
  } else {
    flush_status();
    attempt([&] {
      OutputFile output(OutputFile::standard_output);
      output.write_in_background();
      output.write(text);
      output.finish();
    });
  }

  const auto complete = [&](OutputFile& file, const std::string& next_step, const auto& write_rest) {
    if (!file.is_own_file()) flush_status();
    const bool is_whole = attempt([&] {
      write_rest();
      file.finish();
    });
    if (is_whole && !file.is_stdout())
      print_status(fmt::format("Wrote {}{}\n", quoted(file.path()), file.is_own_file() ? next_step : ""));
  };
  if (json_file_) complete(*json_file_, "", [&] { json_file_->write(exporters::json_report(report)); });
  if (chrome_)
    complete(*chrome_file_, ". Open it in Perfetto or in Chrome's DevTools.", [&] { chrome_->finish(); });
  if (chrome_ && chrome_file_->size() > largest_chrome_trace) warn_of_chrome_size("is", chrome_file_->size());
  if (recording_) {
    complete(*recording_file_, ". Read it again with: loopscope report " + quoted(recording_file_->path()),
             [] {});
  }
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace loopscope::cli
