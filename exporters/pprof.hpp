#pragma once

#include "trace/analysis/profile/sample_log.hpp"
#include "trace/analysis/report.hpp"
#include "trace/byte_sink.hpp"

namespace loopscope::exporters {

/// Every sample in pprof's protobuf format, not compressed.
void write_pprof(const trace::Report& report, const trace::SampleLog& log, trace::ByteSink& output);

}  // namespace loopscope::exporters
