#pragma once

#include <string>
#include <vector>

namespace loopscope::probes {

/// A source map's JSON without its bulk, which a JSON parser would be slow over and would copy thrice.
struct MapOutline {
  /// Each string of "sourcesContent" is null, and a "mappings" may be an index into `mappings`.
  std::string json;
  std::vector<std::string_view> mappings;
};

/// The result points into `text`. Throws Error if it has too many values.
MapOutline outline_of_map(std::string_view text);

}  // namespace loopscope::probes
