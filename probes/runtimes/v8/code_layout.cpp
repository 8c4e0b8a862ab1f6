#include "probes/runtimes/v8/code_layout.hpp"

#include "probes/runtimes/v8/heap.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::v8 {

CodeLayout::CodeLayout(const ElfFile& elf, const Layout& layout) {
  const Constants& c = layout.constants;
  const auto below_caller_frame = [](std::size_t offset) {
    return static_cast<int>(offset - offsetof(frame_words, caller_frame));
  };
  if (c["off_fp_context"] != below_caller_frame(offsetof(frame_words, context)) ||
      c["off_fp_function"] != below_caller_frame(offsetof(frame_words, function)) ||
      (!layout.is_version_7() &&
       (c["off_fp_bytecode_array"] != below_caller_frame(offsetof(frame_words, bytecode)) ||
        c["off_fp_bytecode_offset"] != below_caller_frame(offsetof(frame_words, bytecode_offset))))) {
    throw Error("this V8 lays out its frames in a new way");
  }

  const auto script = c.find("class_SharedFunctionInfo__script__");
  shared_script = script ? *script : c["class_SharedFunctionInfo__script_or_debug_info__"];
  script_type = c["type_Script__"];
  script_source = c["class_Script__source__"];
  script_name = c["class_Script__name__"];
  script_line_offset = script_name + word;
  debug_info_script = 3 * word;
  const int usual_scope_header = layout.scope_local_count + word;
  scope_start = layout.scope_variable_part > usual_scope_header ? usual_scope_header : 0;
  const auto tagged = [](int offset) { return static_cast<__u32>(offset - Value::tag); };
  route = {.map_type = tagged(layout.map_instance_type),
           .function_shared = tagged(layout.function_shared),
           .shared_script = tagged(shared_script),
           .shared_literal_id = tagged(c["class_SharedFunctionInfo__flags__"] + int{sizeof(int)}),
           .script_id = tagged(c["class_Script__line_ends__"] + word)};

  bytecode_type = c["type_BytecodeArray__"];
  constexpr int bytecode_data_in_v8_7 = 54;
  bytecode_data = layout.is_version_7() ? bytecode_data_in_v8_7 : c["class_BytecodeArray__data__"];
  const auto wrapper = c.find("class_BytecodeArray__wrapper__");
  bytecode_positions = wrapper ? *wrapper + word : 4 * word;
  if (const auto sizes = elf.symbol("_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE")) {
    bytecode_sizes = elf.bytes(sizes->address, sizes->size);
  }

  code_type = c["type_Code__"];
  stream_type = c.find("type_InstructionStream__").value_or(code_type);
  const auto instructions = c.find("class_InstructionStream__instruction_start__");
  stream_instructions = instructions ? *instructions : c["class_Code__instruction_start__"];
  stream_code = word;
  // V8 11 gives the tables and not these two; the others give these two and not the tables.
  code_flags = c.find("class_Code__flags__").value_or(6 * word);
  code_instruction_size = c.find("class_Code__instruction_size__").value_or(7 * word);
  code_deoptimization = c.find("class_Code__deoptimization_data__").value_or(wrapper ? word : 2 * word);
  code_positions = code_deoptimization + word;
  if (!layout.is_version_7()) {
    kind_mask = c["CodeKindFieldMask"];
    baseline_kind = c["CodeKindBaseline"];
  }

  constexpr int literals_in_v8_10 = 2;
  constexpr int inlinings_in_v8_10 = 7;
  deoptimization_literals = c.find("DeoptimizationDataLiteralArrayIndex").value_or(literals_in_v8_10);
  deoptimization_inlinings = c.find("DeoptimizationDataInliningPositionsIndex").value_or(inlinings_in_v8_10);
  deoptimization_shared = deoptimization_inlinings - 1;
  constexpr int first_with_breakable_flag = 14;
  positions = {.flag_bits = layout.major_version >= first_with_breakable_flag ? 2 : 1,
               .first_offset = layout.is_version_7() ? 0 : -1};
  regexp_frame_type = c.find("frametype_IrregexpFrame");
  wasm_frame_type = c.find("frametype_WasmFrame");
}

}  // namespace loopscope::probes::v8
