#pragma once

#include "trace/analysis/profile/sample_log.hpp"
#include "trace/analysis/report.hpp"
#include "trace/byte_sink.hpp"

namespace loopscope::exporters {

/// Every sample as V8's .cpuprofile JSON, which `node --cpu-prof` also writes.
void write_cpuprofile(const trace::Report& report, const trace::SampleLog& log, trace::ByteSink& output);

}  // namespace loopscope::exporters
