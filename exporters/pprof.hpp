#pragma once

#include "trace/analysis/profile/sample_log.hpp"
#include "trace/analysis/report.hpp"
#include "trace/byte_sink.hpp"
#include "trace/service.hpp"

namespace loopscope::exporters {

/// Every sample in pprof's protobuf format, not compressed.
void write_pprof(const trace::Report& report, const trace::SampleLog& log, trace::ByteSink& output);
/// The same, with each sample labelled by its process's service.
void write_labelled_pprof(const trace::Report& report, const trace::SampleLog& log,
                          const trace::Services& services, trace::ByteSink& output);

}  // namespace loopscope::exporters
