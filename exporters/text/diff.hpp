#pragma once

#include "exporters/text/style.hpp"
#include "trace/analysis/report.hpp"

namespace loopscope::exporters {

/// What changed between two runs. Every figure is a share, a rate or a percentile, so their lengths may
/// differ.
std::string text_diff(const trace::Report& before, const trace::Report& after, Style style = {});

}  // namespace loopscope::exporters
