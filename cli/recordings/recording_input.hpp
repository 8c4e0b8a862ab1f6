#pragma once

#include <filesystem>
#include <vector>

#include "cli/command_line/verb.hpp"
#include "trace/analysis/window.hpp"
#include "trace/recording/reader.hpp"

namespace loopscope::cli {

/// A recording and the part of it to read, as the command line gives them. The handlers point to it.
struct RecordingInput {
  std::filesystem::path path;
  trace::Window window;
  bool quotes_source = false;

  Positional positional();
  /// --from, --to and --source.
  std::vector<Option> options();

  /// Sends every event to `sink`. Throws UsageError if the window holds no time of the recording.
  void read(trace::EventSink& sink, const trace::Progress& progress) const;
};

}  // namespace loopscope::cli
