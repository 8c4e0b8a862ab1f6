#pragma once

#include <memory>

#include "exporters/exporter.hpp"
#include "trace/analysis/window.hpp"
#include "trace/byte_sink.hpp"

namespace loopscope::exporters {

/// One web page that needs no other file, under 5 MB for any recording.
std::unique_ptr<Exporter> open_html_report(trace::ByteSink& output, trace::Window window);

}  // namespace loopscope::exporters
