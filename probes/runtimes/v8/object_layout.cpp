#include "probes/runtimes/v8/object_layout.hpp"

#include <fmt/core.h>

#include "probes/arch/code.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::v8 {
namespace {

/// RunMicrotasks notes each task among the roots, before it writes anything else there.
int microtask_offset(const ElfFile& elf) {
  for (const Instruction& each : elf.code(elf.symbol("Builtins_RunMicrotasks"))) {
    if (each.memory && each.memory->is_written && each.memory->base == CPU_V8_ROOT)
      return static_cast<int>(each.memory->offset) + CPU_V8_ROOT_BIAS;
  }
  return 0;
}

void check_fixed_layout(const Constants& constants) {
  constexpr auto fixed = std::to_array<std::pair<std::string_view, int>>({
      {"type_Symbol__", V8_SYMBOL_TYPE},
      {"FirstNonstringType", V8_SYMBOL_TYPE},
      {"type_JSObject__", V8_PLAIN_OBJECT_TYPE},
      {"class_Symbol__name__", V8_SYMBOL_DESCRIPTION},
      {"StringRepresentationMask", V8_STRING_SHAPE_MASK},
      {"SeqStringTag", V8_SEQUENTIAL_STRING},
      {"ConsStringTag", V8_CONS_STRING},
      {"SlicedStringTag", V8_SLICED_STRING},
      {"ThinStringTag", V8_THIN_STRING},
      {"OneByteStringTag", V8_ONE_BYTE_STRING},
      {"class_String__length__", V8_STRING_LENGTH},
      {"class_SeqOneByteString__chars__", V8_STRING_CHARACTERS},
      {"class_FixedArray__data__", V8_LIST_ITEMS},
      {"class_JSReceiver__raw_properties_or_hash__", V8_OBJECT_PROPERTIES},
      {"class_JSObject__elements__", V8_OBJECT_ELEMENTS},
      {"scopeinfo_idx_ncontextlocals", V8_SCOPE_LOCAL_COUNT / word - 1},
      {"class_Map__instance_size_in_words__", offsetof(v8_map, size_in_words)},
      {"class_Map__instance_type__", offsetof(v8_map, type)},
      {"class_Map__bit_field3__", offsetof(v8_map, property_bits)},
      {"class_Map__instance_descriptors__", offsetof(v8_map, descriptors)},
      {"bit_field3_is_dictionary_map_shift", V8_DICTIONARY_BIT},
      {"bit_field3_number_of_own_descriptors_shift", V8_OWN_DESCRIPTORS_SHIFT},
      {"prop_desc_size", V8_ENTRY_WORDS},
      {"namedictionaryshape_entry_size", V8_ENTRY_WORDS},
      {"prop_location_mask", V8_PROPERTY_IS_IN_DESCRIPTOR},
      {"prop_index_shift", V8_PROPERTY_INDEX_SHIFT},
  });
  for (const auto& [name, value] : fixed) {
    if (constants[name] != value) throw Error(fmt::format("this V8 has a new value for v8dbg_{}", name));
  }
  if (constants["LastContextType"] - constants["FirstContextType"] + 1 != V8_CONTEXT_KINDS)
    throw Error("this V8 has a new kind of context");
}

}  // namespace

ObjectLayout::ObjectLayout(const ElfFile& elf, const Layout& layout)
    : isolate_microtask(microtask_offset(elf)) {
  const Constants& c = layout.constants;
  if (layout.is_version_7()) throw Error("this Node is older than 18");
  check_fixed_layout(c);
  const auto type = [&](std::string_view name) {
    return static_cast<__u16>(c[fmt::format("type_{}__", name)]);
  };
  // V8 12 moved the embedder's data to the start of tasks and reactions, and gave bytecode a wrapper.
  const bool starts_with_continuation = c.find("class_BytecodeArray__wrapper__").has_value();
  route = {.first_context_type = static_cast<__u16>(layout.first_context_type),
           .first_function_type = static_cast<__u16>(layout.first_function_type),
           .last_function_type = static_cast<__u16>(layout.last_function_type),
           .bound_function_type = type("JSBoundFunction"),
           .array_type = type("JSArray"),
           .collection_type = type("JSMap"),
           .promise_type = type("JSPromise"),
           .reaction_type = type("PromiseReaction"),
           .capability_type = type("PromiseCapability"),
           .fulfill_task_type = type("PromiseFulfillReactionJobTask"),
           .reject_task_type = type("PromiseRejectReactionJobTask"),
           .async_function_type = type("JSAsyncFunctionObject"),
           .async_generator_type = type("JSAsyncGeneratorObject"),
           .function_context = static_cast<__u8>(layout.function_context),
           .shared_parameter_count =
               static_cast<__u8>(c["class_SharedFunctionInfo__internal_formal_parameter_count__"]),
           .scope_variables = static_cast<__u8>(layout.scope_variable_part),
           .descriptor_entries = static_cast<__u8>(layout.descriptors_data),
           .dictionary_entries = static_cast<__u8>(layout.dictionary_entries),
           .continuation_size = static_cast<__u8>(starts_with_continuation ? word : 0)};
}

}  // namespace loopscope::probes::v8
