#pragma once

#include <filesystem>
#include <functional>

#include "trace/event.hpp"

namespace loopscope::trace {

/// Hears, after each chunk, what share of the file has been read. A pipe has no size, so its share stays 0.
using Progress = std::function<void(double share)>;

/// In place of a path.
inline constexpr std::string_view standard_input = "-";

/// Sends a recording's events to `sink`. One that is cut short or damaged gives the events of its whole
/// chunks, then a Note that says so, and no RecordingEnded. Throws Error for anything that is no recording.
/// Returns the time of the last event.
Time replay(const std::filesystem::path& file, EventSink& sink, const Progress& progress = {});

}  // namespace loopscope::trace
