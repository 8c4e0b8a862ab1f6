#pragma once

#include <memory>

#include "exporters/exporter.hpp"
#include "trace/analysis/window.hpp"
#include "trace/byte_sink.hpp"

namespace loopscope::exporters {

/// Streams out what the Chrome trace holds, in Perfetto's protobuf format.
std::unique_ptr<Exporter> open_perfetto_trace(trace::ByteSink& output, trace::Window window);

}  // namespace loopscope::exporters
