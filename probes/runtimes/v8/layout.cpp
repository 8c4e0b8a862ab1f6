#include "probes/runtimes/v8/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "probes/arch/address.hpp"
#include "probes/arch/code.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::v8 {
namespace {

using Kind = Instruction::Kind;
constexpr std::string_view constant_prefix = "v8dbg_";
constexpr std::string_view set_idle = "_ZN2v88internal7Isolate7SetIdleEb";

/// The offset in the function's first instruction of this kind that reaches beyond an object's header.
std::optional<int> accessed_offset(const ElfFile& elf, std::string_view function, Kind kind) {
  constexpr int header_size = 2 * word;
  for (const Instruction& each : elf.code(elf.symbol(function))) {
    if (each.kind == kind && each.memory &&
        each.memory->base.value_or(CPU_STACK_POINTER) != CPU_STACK_POINTER &&
        each.memory->offset > header_size) {
      return static_cast<int>(each.memory->offset);
    }
  }
  return std::nullopt;
}

int required(std::optional<int> value, std::string_view what) {
  if (!value) throw Error(fmt::format("this V8 does not reveal {}", what));
  return *value;
}

/// The offset in the function's first access through this register.
std::optional<int> offset_from(const ElfFile& elf, std::string_view function, cpu_register base, int size) {
  for (const Instruction& each : elf.code(elf.symbol(function))) {
    if (each.memory && each.memory->base == base && each.memory->size == size)
      return static_cast<int>(each.memory->offset);
  }
  return std::nullopt;
}

/// JSEntry starts by saving the field and clearing it. It reaches the field through the root register.
int native_entry_frame_offset(const ElfFile& elf) {
  for (const Instruction& each : elf.code(elf.symbol("Builtins_JSEntry"))) {
    const bool saves = each.kind == Kind::push;
    if (each.memory && each.memory->base == CPU_V8_ROOT && (saves || each.memory->is_written)) {
      return static_cast<int>(each.memory->offset) + CPU_V8_ROOT_BIAS;
    }
  }
  // Distributions strip the builtins' names. V8's own walk of the stack starts from the field, in two steps.
  const auto top =
      offset_from(elf, "_ZN2v88internal18StackFrameIteratorC1EPNS0_7IsolateE", CPU_ARGUMENT_2, 0);
  const Code reset = elf.code(elf.symbol("_ZN2v88internal18StackFrameIterator5ResetEPNS0_14ThreadLocalTopE"));
  const auto field = std::ranges::find_if(reset, [](const Instruction& each) {
    return each.is_call() || (each.kind == Kind::load && each.destination == CPU_ARGUMENT_1);
  });
  return top && field != reset.end() && field->memory ? *top + static_cast<int>(field->memory->offset) : 0;
}

/// JSEntry's first branch asks whether the field is set, and so whether JavaScript is on the stack already.
int script_entry_frame_offset(const ElfFile& elf) {
  int offset = 0;
  for (const Instruction& each : elf.code(elf.symbol("Builtins_JSEntry"))) {
    if (each.kind == Kind::branch) return offset;
    if (each.kind == Kind::load && each.memory && each.memory->base == CPU_V8_ROOT)
      offset = static_cast<int>(each.memory->offset) + CPU_V8_ROOT_BIAS;
  }
  // So does SetIdle, and it reads no other pointer.
  return offset_from(elf, set_idle, CPU_ARGUMENT_1, word).value_or(0);
}

/// The state is the only field that SetIdle writes.
int state_offset(const ElfFile& elf) {
  for (const Instruction& each : elf.code(elf.symbol(set_idle))) {
    if (each.memory && each.memory->is_written && each.memory->base && each.memory->offset > 0)
      return static_cast<int>(each.memory->offset);
  }
  return 0;
}

/// The defaults hold from V8 10 to 14, for the builds that hide these symbols.
Layout::MicrotaskQueue microtask_queue_layout(const ElfFile& elf) {
  const auto offset = [&](std::string_view member, int usual) {
    return elf
        .constant<int>(elf.symbol(fmt::format("_ZN2v88internal14MicrotaskQueue{}{}E", member.size(), member)))
        .value_or(usual);
  };
  constexpr Layout::MicrotaskQueue usual{.size = 8, .finished_count = 40, .is_running = 76};
  return {offset("kSizeOffset", usual.size), offset("kFinishedMicrotaskCountOffset", usual.finished_count),
          accessed_offset(elf, "_ZNK2v88internal14MicrotaskQueue19IsRunningMicrotasksEv", Kind::load)
              .value_or(usual.is_running)};
}

}  // namespace

Constants::Constants(const ElfFile& elf) {
  for (const Symbol& symbol : elf.symbols_starting_with(constant_prefix)) {
    // A constant of zero lies in BSS, which the file does not hold.
    values_[symbol.name.substr(constant_prefix.size())] = elf.constant<int>(symbol).value_or(0);
  }
}

std::optional<int> Constants::find(std::string_view name) const {
  const auto found = values_.lower_bound(name);
  if (found == values_.end()) return std::nullopt;
  const bool matches = name.ends_with("__") ? found->first.starts_with(name) : found->first == name;
  return matches ? std::optional(found->second) : std::nullopt;
}

int Constants::operator[](std::string_view name) const {
  return required(find(name), fmt::format("{}{}", constant_prefix, name));
}

Layout::Layout(const ElfFile& elf) : constants(elf) {
  const Constants& c = constants;
  if (c["TaggedSize"] != word) throw Error("this V8 compresses its pointers");

  major_version = elf.constant<int>(elf.symbol("_ZN2v88internal7Version6major_E")).value_or(0);
  isolate_native_entry_frame = native_entry_frame_offset(elf);
  isolate_script_entry_frame = script_entry_frame_offset(elf);
  isolate_state = state_offset(elf);
  context_native_slot = c.find("context_idx_native");
  if (is_version_7()) {
    isolate_microtask_queue = required(
        accessed_offset(elf, "_ZN2v815MicrotasksScope19IsRunningMicrotasksEPNS_7IsolateE", Kind::load),
        "its microtask queue");
  } else {
    context_microtask_queue =
        required(accessed_offset(elf, "_ZN2v87Context17GetMicrotaskQueueEv", Kind::load),
                 "its microtask queue") +
        c["HeapObjectTag"];
    map_native_context = c["class_Map__native_context__"];
  }
  context_embedder_data = c["native_context_embedder_data_offset"];
  microtasks = microtask_queue_layout(elf);

  map_instance_type = c["class_Map__instance_type__"];
  map_descriptors =
      c[is_version_7() ? "class_Map__instance_descriptors_offset" : "class_Map__instance_descriptors__"];
  map_first_inobject_word = c["class_Map__inobject_properties_start_or_constructor_function_index__"];
  map_size_in_words = c["class_Map__instance_size_in_words__"];
  array_length = c.find("class_FixedArrayBase__length__").value_or(word);
  array_data = c["class_FixedArray__data__"];
  descriptors_data = c["class_DescriptorArray__header_size__"];
  descriptor_size = c["prop_desc_size"] * word;
  descriptor_details = c["prop_desc_details"] * word;
  property_index_mask = c["prop_index_mask"];
  property_index_shift = c["prop_index_shift"];
  dictionary_entries =
      array_data + (c["namedictionary_prefix_start_index"] + c["namedictionaryshape_prefix_size"]) * word;
  function_shared = c["class_JSFunction__shared__"];
  function_context = c["class_JSFunction__context__"];
  shared_name_or_scope = c["class_SharedFunctionInfo__name_or_scope_info__"];
  const int scope_header = is_version_7() ? array_data : word;
  scope_local_count = scope_header + c["scopeinfo_idx_ncontextlocals"] * word;
  scope_variable_part = scope_header + c["scopeinfo_idx_first_vars"] * word;
  typed_array_external = c["class_JSTypedArray__external_pointer__"];
  typed_array_base = c["class_JSTypedArray__base_pointer__"];

  string_length = c["class_String__length__"];
  string_encoding_mask = c["StringEncodingMask"];
  string_representation_mask = c["StringRepresentationMask"];
  one_byte_tag = c["OneByteStringTag"];
  sequential_tag = c["SeqStringTag"];
  cons_tag = c["ConsStringTag"];
  sliced_tag = c["SlicedStringTag"];
  thin_tag = c["ThinStringTag"];
  external_tag = c["ExternalStringTag"];
  sequential_chars = c["class_SeqOneByteString__chars__"];
  cons_first = c["class_ConsString__first__"];
  cons_second = c["class_ConsString__second__"];
  sliced_parent = c["class_SlicedString__parent__"];
  sliced_offset = c["class_SlicedString__offset__"];
  thin_actual = c["class_ThinString__actual__"];
  external_data = c["class_ExternalString__resource__"] + word;

  first_nonstring_type = c["FirstNonstringType"];
  first_context_type = c["FirstContextType"];
  last_context_type = c["LastContextType"];
  first_function_type = c["type_JSFunction__"];
  // V8 10 and 11 do not give the last one. They have this many kinds of constructor after the first.
  constexpr int later_function_types = 15;
  last_function_type = c.find("LastJSFunctionType").value_or(first_function_type + later_function_types);
  scope_info_type = c["type_ScopeInfo__"];
  shared_info_type = c["type_SharedFunctionInfo__"];
  typed_array_type = c["type_JSTypedArray__"];
  // Only the lists of timers and of requests need these.
  constexpr int no_type = -2;
  heap_number_type = c.find("type_HeapNumber__").value_or(no_type);
  oddball_type = c.find("type_Oddball__").value_or(no_type);
  js_array_type = c.find("type_JSArray__").value_or(no_type);
  js_map_type = c.find("type_JSMap__").value_or(no_type);
  bound_function_type = c.find("type_JSBoundFunction__").value_or(no_type);
}

}  // namespace loopscope::probes::v8
