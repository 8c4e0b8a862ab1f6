#pragma once

#include <filesystem>
#include <optional>

#include "cli/command_line/verb.hpp"
#include "cli/output/output_file.hpp"
#include "exporters/chrome.hpp"
#include "exporters/text/announcer.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/recording/writer.hpp"

namespace loopscope::cli {

struct OutputPaths {
  std::optional<std::filesystem::path> recording;
  std::optional<std::filesystem::path> json;
  std::optional<std::filesystem::path> chrome;

  /// -o, --json and --chrome. They refer to this object.
  std::vector<Option> options(std::string recording_help);
};

/// Everything that a live run writes. Findings are announced on stderr as they happen.
class RecordOutputs final : public trace::EventSink {
 public:
  /// Opens the files, so that a bad path fails before anything is traced.
  explicit RecordOutputs(const OutputPaths& paths);

  /// A write that fails is kept for finish(), so that a full disk does not cost the verdict.
  void on_event(const trace::Event& event) override;
  bool has_failed() const { return failure_ != nullptr; }
  /// Prints the report, completes the files and says where they are. Then throws the first failure.
  void finish(int report_descriptor, const std::string& preface = "");

 private:
  template <typename Action>
  bool attempt(const Action& action);

  std::optional<OutputFile> recording_file_;
  std::optional<OutputFile> json_file_;
  std::optional<OutputFile> chrome_file_;
  std::optional<trace::RecordingWriter> recording_;
  std::optional<exporters::ChromeTrace> chrome_;
  exporters::Announcer announcer_;
  trace::Analysis analysis_;
  std::exception_ptr failure_;
};

}  // namespace loopscope::cli
