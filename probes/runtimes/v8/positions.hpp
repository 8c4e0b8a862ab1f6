// V8's tables from code offsets to positions in a script.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace loopscope::probes::v8 {

struct SourcePosition {
  std::uint64_t bits = 0;

  /// In UTF-16 units from the start of the script. Negative when there is none.
  int script_offset() const { return (bits & 1) != 0 ? -1 : static_cast<int>(bits >> 1 & 0x3fffffff) - 1; }
  /// Negative in the function's own code.
  int inlining() const { return static_cast<int>(bits >> 31 & 0xffff) - 1; }
};

struct PositionEncoding {
  int flag_bits = 1;      ///< below each entry's distance from the last
  int first_offset = -1;  ///< from which the distances count; -1 is the function's entry
};

/// The last entry at or before `code_offset`. Empty too for a table that runs past `code_size`, which
/// cannot be this code's.
std::optional<SourcePosition> position_at(std::span<const std::uint8_t> table, PositionEncoding encoding,
                                          std::int64_t code_offset, std::int64_t code_size);

/// The bytecode that baseline code was compiled from, at `code_offset`.
std::optional<std::int64_t> baseline_bytecode_offset(std::span<const std::uint8_t> table,
                                                     std::span<const std::uint8_t> bytecode,
                                                     std::span<const std::uint8_t> sizes,
                                                     std::uint64_t code_offset);

}  // namespace loopscope::probes::v8
