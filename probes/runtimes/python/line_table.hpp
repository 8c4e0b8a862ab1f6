#pragma once

#include <cstdint>
#include <string_view>

namespace loopscope::probes::python {

struct SourcePosition {
  std::uint32_t line = 0;
  std::uint32_t column = 0;  ///< from 1; 0 when the table has none
  bool operator==(const SourcePosition&) const = default;
};

/// Decodes a `co_linetable` up to the instruction at `index`, which counts in units of two bytes. One that
/// has no line of its own gets that of the one before. Empty past the table's end.
SourcePosition position_in(std::string_view table, std::uint32_t first_line, std::uint64_t index);

}  // namespace loopscope::probes::python
