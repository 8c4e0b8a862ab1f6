#pragma once

#include <span>

#include "probes/runtimes/v8/frame.h"
#include "probes/runtimes/v8/layout.hpp"
#include "probes/runtimes/v8/positions.hpp"

namespace loopscope::probes::v8 {

/// Where V8 keeps scripts and compiled code. Only stacks need this, so the queues can be read without it.
/// V8 has no constant for several of these. They follow from the constants that it does have, and whatever
/// is read through them is checked against the function that it should belong to.
struct CodeLayout {
  /// Throws Error, naming what is missing.
  CodeLayout(const ElfFile& elf, const Layout& layout);

  function_route route{};
  int shared_script, script_type, script_source, script_name, script_line_offset;
  int debug_info_script;
  int scope_start;  ///< 0 where the positions follow the names

  int bytecode_type, bytecode_data, bytecode_positions;
  /// By operand scale and then by opcode. Empty where the binary hides it.
  std::span<const std::uint8_t> bytecode_sizes;

  int code_type;
  int stream_type;  ///< of the object that holds the instructions: before V8 11, the Code itself
  int stream_instructions, stream_code;
  int code_flags, code_instruction_size, code_deoptimization, code_positions;
  int kind_mask = 0, baseline_kind = -1;  ///< V8 7 has no baseline code
  int deoptimization_literals, deoptimization_shared, deoptimization_inlinings;  ///< indices
  PositionEncoding positions;
  std::optional<int> regexp_frame_type, wasm_frame_type;
};

}  // namespace loopscope::probes::v8
