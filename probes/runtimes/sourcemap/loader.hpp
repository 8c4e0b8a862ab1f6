#pragma once

#include <string>

#include "probes/process/process.hpp"
#include "probes/runtimes/sourcemap/source_map.hpp"

namespace loopscope::probes {

/// The map that a script's sourceMappingURL names: inline, or a file as the process itself would find it.
/// Nothing is ever fetched. Throws Error, with the reason.
SourceMap load_source_map(const Process& process, const std::string& script, const std::string& url);

}  // namespace loopscope::probes
