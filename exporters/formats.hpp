#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "exporters/exporter.hpp"
#include "trace/analysis/window.hpp"
#include "trace/byte_sink.hpp"

namespace loopscope::exporters {

struct Format {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Exporter> (*open)(trace::ByteSink& output, trace::Window window);
  bool is_binary = false;
  bool is_profile = false;  ///< it holds the stack samples and nothing else
};

/// Everything that `export` can write.
std::span<const Format> formats();

}  // namespace loopscope::exporters
