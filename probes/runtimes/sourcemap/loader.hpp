#pragma once

#include <string>

#include "probes/process/process.hpp"
#include "probes/runtimes/sourcemap/map_comment.hpp"
#include "probes/runtimes/sourcemap/source_map.hpp"

namespace loopscope::probes {

/// The map that a script's sourceMappingURL names: inline, or a file as the process itself would find it.
/// Nothing is ever fetched. Throws Error, with the reason, also for a map of another version of the script.
SourceMap load_source_map(const Process& process, const std::string& script, MapComment comment);

}  // namespace loopscope::probes
