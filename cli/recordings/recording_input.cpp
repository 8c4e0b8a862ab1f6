#include "cli/recordings/recording_input.hpp"

#include <fmt/core.h>

#include "cli/command_line/arguments.hpp"
#include "cli/tracing/source_lines.hpp"
#include "exporters/text/words.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {

using namespace std::chrono_literals;

Positional RecordingInput::positional() {
  return {"FILE", "A recording (.loop), or - for stdin", [this](const std::string& value) { path = value; }};
}

std::vector<Option> RecordingInput::options() {
  return {{"--from", "TIME", "Begin this long after the start of the recording",
           [this](const std::string& value) {
             window.from = parse_duration(value, {.default_unit = 1s, .allow_zero = true});
           }},
          {"--to", "TIME", "End this long after the start of the recording",
           [this](const std::string& value) { window.to = parse_duration(value, {.default_unit = 1s}); }},
          {"--source", "", "Show the text of each culprit's line, from the files on this machine",
           [this](const std::string&) { quotes_source = true; }}};
}

void RecordingInput::read(trace::EventSink& sink, const trace::Progress& progress) const {
  using exporters::duration_text;
  if (window.to <= window.from) {
    throw UsageError(
        fmt::format("--to {} is not after --from {}. Both count from the start of the recording.",
                    duration_text(window.to), duration_text(window.from)));
  }
  SourceLines quoting(sink, SourceLines::Stream::recorded);
  const trace::Time end = trace::replay(path, quotes_source ? quoting : sink, progress);
  if (window.from > trace::Time::zero() && window.from >= end) {
    throw UsageError(
        fmt::format("--from {} is past the end of the recording, which is at {}. Give an earlier time.",
                    duration_text(window.from), duration_text(end)));
  }
}

}  // namespace loopscope::cli
