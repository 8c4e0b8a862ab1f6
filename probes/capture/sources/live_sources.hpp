#pragma once

#include "probes/capture/session.hpp"

namespace loopscope::probes {

/// This machine, through the named backend, or else the best that works here. Throws Error, with the fix.
Sources live_sources(std::string_view backend);

}  // namespace loopscope::probes
