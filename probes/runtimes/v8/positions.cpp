#include "probes/runtimes/v8/positions.hpp"

namespace loopscope::probes::v8 {
namespace {

std::uint64_t take_varint(std::span<const std::uint8_t>& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; !bytes.empty(); shift += 7) {
    const std::uint8_t byte = bytes.front();
    bytes = bytes.subspan(1);
    if (shift < 64) value |= std::uint64_t{byte & 0x7fU} << shift;
    if ((byte & 0x80) == 0) break;
  }
  return value;
}

/// A prefix widens the operands of the bytecode after it: opcodes 0 and 2 to two bytes, 1 and 3 to four.
std::size_t size_of_bytecode(std::span<const std::uint8_t> code, std::span<const std::uint8_t> sizes) {
  constexpr std::size_t scales = 3;
  constexpr std::uint8_t prefixes = 4;
  const std::size_t opcodes = sizes.size() / scales;
  const bool has_prefix = code[0] < prefixes && code.size() > 1;
  const std::size_t opcode = code[has_prefix ? 1 : 0];
  if (opcode >= opcodes) return 0;
  return has_prefix ? 1 + sizes[(1 + code[0] % 2) * opcodes + opcode] : sizes[opcode];
}

}  // namespace

std::optional<SourcePosition> position_at(std::span<const std::uint8_t> table, PositionEncoding encoding,
                                          std::int64_t code_offset, std::int64_t code_size) {
  std::optional<SourcePosition> found;
  std::int64_t offset = encoding.first_offset;
  SourcePosition position;
  while (!table.empty()) {
    offset += static_cast<std::uint32_t>(take_varint(table)) >> encoding.flag_bits;
    const std::uint64_t zigzag = take_varint(table);
    position.bits += (zigzag >> 1) ^ (0 - (zigzag & 1));
    if (offset > code_size) return std::nullopt;
    if (offset <= code_offset) found = position;
  }
  return found;
}

std::optional<std::int64_t> baseline_bytecode_offset(std::span<const std::uint8_t> table,
                                                     std::span<const std::uint8_t> bytecode,
                                                     std::span<const std::uint8_t> sizes,
                                                     std::uint64_t code_offset) {
  // The table holds the length of the prologue, and then that of each bytecode's machine code.
  std::uint64_t end = take_varint(table);
  if (code_offset < end) return -1;
  for (std::size_t at = 0; at < bytecode.size() && !table.empty();) {
    end += take_varint(table);
    if (code_offset < end) return at;
    const std::size_t size = size_of_bytecode(bytecode.subspan(at), sizes);
    if (size == 0) break;
    at += size;
  }
  return std::nullopt;
}

}  // namespace loopscope::probes::v8
