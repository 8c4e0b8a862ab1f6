#pragma once

#include "trace/analysis/timeline/timeline.hpp"

namespace loopscope::trace {

/// Draws each finding, with its sampled stacks under it. `findings` are in order of start.
void lay_out_findings(std::span<const Finding> findings, Window window, TimelineSink& sink);

}  // namespace loopscope::trace
