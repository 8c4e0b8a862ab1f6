#pragma once

#include "probes/process/core/core_binaries.hpp"
#include "trace/inspection.hpp"

namespace loopscope::probes {

/// Throws Error, with the cause and the fix, unless the core can be read and has a loop.
trace::Inspection inspect_core(const std::filesystem::path& path, const CoreSurroundings& surroundings,
                               bool names_requests = true);

}  // namespace loopscope::probes
