#pragma once

#include <filesystem>

#include "trace/event.hpp"

namespace loopscope::trace {

/// Sends a recording's events to `sink`. One that is cut short or damaged gives the events of its whole
/// chunks, then a Note that says so, and no RecordingEnded. Throws Error for anything that is no recording.
void replay(const std::filesystem::path& file, EventSink& sink);

}  // namespace loopscope::trace
