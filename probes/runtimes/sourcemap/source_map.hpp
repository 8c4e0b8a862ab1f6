#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "probes/runtimes/sourcemap/map_outline.hpp"
#include "probes/runtimes/sourcemap/mappings.hpp"

namespace loopscope::probes {

/// A source map, as ECMA-426 defines it.
class SourceMap {
 public:
  using Place = TextPlace;
  struct Original {
    std::string_view file;
    Place place;
    std::string_view name;  ///< of the identifier that starts exactly there, if the map has it
    bool is_third_party = false;
  };

  /// Relative sources start from `folder`. A loader has put `wrapper` characters before the script. Throws
  /// Error, with the reason, for a map that is broken.
  SourceMap(std::string_view json, const std::filesystem::path& folder, std::uint32_t wrapper = 0);

  /// Empty for generated code that has no original.
  std::optional<Original> find(Place generated) const;
  /// Of the generated code.
  std::uint32_t last_line() const { return mappings_.last_line(); }

 private:
  struct Source {
    std::string path;
    bool is_third_party = false;
  };

  void add_sources(const nlohmann::json& map, const std::filesystem::path& folder);
  void add_map(const nlohmann::json& map, MapOutline& outline, Place offset,
               const std::filesystem::path& folder);

  std::uint32_t wrapper_;
  std::vector<Source> sources_;
  std::size_t room_for_paths_;
  std::vector<std::string> names_;
  Mappings mappings_;
};

}  // namespace loopscope::probes
