#pragma once

#include <string>

namespace loopscope::probes {

inline constexpr std::size_t max_map_size = std::size_t{256} << 20;
inline constexpr std::string_view map_comment_key = "sourceMappingURL=";

/// A script's sourceMappingURL comment.
struct MapComment {
  std::string url;
  bool is_too_long = false;  ///< so it was not read
  /// Unless the map is inline: the script in memory, as far as map_comment_key. It has only the ASCII
  /// characters, which are the same in every encoding.
  std::string code;
};

}  // namespace loopscope::probes
