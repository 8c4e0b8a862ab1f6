#pragma once

#include "trace/analysis/profile/sample_log.hpp"
#include "trace/analysis/report.hpp"
#include "trace/byte_sink.hpp"

namespace loopscope::exporters {

/// Every sample, for flame-graph tools: "kind;outer;inner microseconds" on each line. The kind is that of the
/// finding in which the sample was taken, or else "busy".
void write_folded(const trace::Report& report, const trace::SampleLog& log, trace::ByteSink& output);

}  // namespace loopscope::exporters
