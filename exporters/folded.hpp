#pragma once

#include "trace/analysis/report.hpp"
#include "trace/byte_sink.hpp"

namespace loopscope::exporters {

/// The findings' stacks for flame-graph tools: "kind;outer;inner microseconds" on each line.
void write_folded(const trace::Report& report, trace::ByteSink& output);

}  // namespace loopscope::exporters
