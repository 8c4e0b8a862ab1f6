#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "probes/arch/address.hpp"
#include "probes/process/elf/elf_file.hpp"

namespace loopscope::probes::v8 {

/// Signed, since offsets in V8's objects are.
inline constexpr int word = word_size;

/// The v8dbg_* constants that V8 exports for debuggers.
class Constants {
 public:
  explicit Constants(const ElfFile& elf);
  /// Names end in a type that changes between versions, so a name that ends in "__" matches any ending.
  std::optional<int> find(std::string_view name) const;
  /// Throws Error when it is missing.
  int operator[](std::string_view name) const;

 private:
  std::map<std::string_view, int> values_;
};

/// Where one build of V8 keeps things. Every value comes from the binary: from a constant where V8 has one,
/// else from the code of an accessor. Field offsets count from the object's start.
struct Layout {
  /// Throws Error, naming what is missing.
  explicit Layout(const ElfFile& elf);

  /// That of Node 12, which Debian 11 and Ubuntu 22.04 ship. V8 8 and 9 are not read.
  bool is_version_7() const { return context_native_slot.has_value(); }

  Constants constants;

  int isolate_native_entry_frame;  ///< 0 when unknown
  int isolate_script_entry_frame;  ///< 0 when unknown
  int isolate_state;               ///< 0 when unknown
  int context_microtask_queue = 0;
  int isolate_microtask_queue = 0;         ///< in its place, in V8 7
  std::optional<int> context_native_slot;  ///< in V8 7, in place of `map_native_context`
  int context_embedder_data;

  int map_instance_type, map_native_context = 0, map_descriptors, map_first_inobject_word, map_size_in_words;
  int array_length, array_data;
  int descriptors_data, descriptor_size, descriptor_details, property_index_mask, property_index_shift;
  int dictionary_entries;
  int function_shared, function_context, shared_name_or_scope;
  int scope_local_count, scope_variable_part;
  int typed_array_external, typed_array_base;

  int string_length, string_encoding_mask, string_representation_mask, one_byte_tag;
  int sequential_tag, cons_tag, sliced_tag, thin_tag, external_tag;
  int sequential_chars, cons_first, cons_second, sliced_parent, sliced_offset, thin_actual, external_data;

  int first_nonstring_type, first_context_type, last_context_type, first_function_type, last_function_type;
  int scope_info_type, shared_info_type, typed_array_type;
  int heap_number_type, oddball_type, js_array_type, js_map_type, bound_function_type;  ///< -2 when unknown

  int major_version;

  struct MicrotaskQueue {
    int size, finished_count, is_running;
  } microtasks;
};

}  // namespace loopscope::probes::v8
