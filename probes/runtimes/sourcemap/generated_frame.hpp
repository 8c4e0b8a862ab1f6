#pragma once

#include <future>
#include <optional>
#include <vector>

#include "probes/runtimes/sourcemap/source_map.hpp"
#include "trace/event.hpp"

namespace loopscope::probes {

/// A large map takes seconds to parse, so that goes on beside everything else. The result is empty if the map
/// cannot be used.
using PendingMap = std::shared_future<std::optional<SourceMap>>;

/// A frame in the code that runs, with what it takes to find it in the original source later.
struct GeneratedFrame {
  trace::Frame frame;
  PendingMap map;  ///< not valid where there is none
  SourceMap::Place at, start;
  std::optional<SourceMap::Place> name;

  /// Whether original() would return at once.
  bool is_ready() const;
  trace::Frame original() const;
};

using GeneratedStack = std::vector<GeneratedFrame>;

trace::Frame::Owner owner_of_script(std::string_view file);

}  // namespace loopscope::probes
