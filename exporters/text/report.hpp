#pragma once

#include <string>

#include "exporters/text/style.hpp"
#include "trace/analysis/gate/gate.hpp"

namespace loopscope::exporters {

/// The report for a terminal of 80 columns: the verdict, its caveats, then the figures.
std::string text_report(const trace::Report& report, Style style = {});

/// For a check: each of the report's faults, then in brief what was excused, ignored or `known` from a
/// baseline.
std::string text_faults(const trace::Report& report, const std::vector<trace::Excused>& excused,
                        const std::vector<trace::Finding>& known = {}, Style style = {});

/// For a check: the loops that are over a limit, and where the first one's time goes.
std::string text_breaches(const std::vector<trace::LoopBreach>& breaches, const trace::Limits& limits,
                          Style style = {});

}  // namespace loopscope::exporters
