// The parts of the text report.
#pragma once

#include <string>
#include <vector>

#include "exporters/text/page.hpp"
#include "trace/analysis/faults.hpp"

namespace loopscope::exporters {

using Ranking = std::vector<trace::Fault>;

void write_verdict(Page& page, const trace::Report& report, const Ranking& faults);
void write_loops(Page& page, const trace::Report& report, const Ranking& faults);
void write_pools(Page& page, const trace::Report& report);

/// Such as "main loop of pid 41" or "worker loop 43 of pid 41".
std::string loop_title(trace::ThreadId thread, const trace::Report& report);

}  // namespace loopscope::exporters
