#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace loopscope::probes {

/// A source map, as ECMA-426 defines it. Lines and columns count from 0.
class SourceMap {
 public:
  struct Place {
    std::uint32_t line = 0;
    std::uint32_t column = 0;
    friend auto operator<=>(const Place&, const Place&) = default;
  };
  struct Original {
    std::string_view file;
    Place place;
    std::string_view name;  ///< of the identifier that starts exactly there, if the map has it
  };

  /// Relative sources start from `folder`. Throws Error, with the reason, for a map that is broken.
  SourceMap(std::string_view json, const std::filesystem::path& folder);

  /// Empty for generated code that has no original.
  std::optional<Original> find(Place generated) const;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  struct Segment {
    Place generated;
    Place original;
    std::uint32_t source = none;
    std::uint32_t name = none;
  };

  void add_map(const nlohmann::json& map, Place offset, const std::filesystem::path& folder);
  void add_mappings(std::string_view mappings, Place offset, std::size_t first_source,
                    std::size_t first_name);

  std::vector<std::string> sources_;
  std::vector<std::string> names_;
  std::vector<Segment> segments_;  ///< by generated place
};

/// The value of a base64 digit, or -1.
int base64_value(char digit);

}  // namespace loopscope::probes
