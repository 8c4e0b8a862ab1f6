#include "probes/runtimes/v8/heap.hpp"

#include <algorithm>

#include "probes/runtimes/v8/objects.h"

namespace loopscope::probes::v8 {
namespace {

constexpr int max_locals = 1 << 16;

}  // namespace

Value Heap::element(Value array, std::int64_t index) const {
  return field(array, layout_.array_data + index * word);
}

int Heap::length_of(Value array) const { return field(array, layout_.array_length).integer(); }

int Heap::type_of(Value object) const {
  const Value map = field(object, 0);
  if (!map.is_object()) return -1;
  const auto type = memory_.get<std::uint16_t>(map.at(layout_.map_instance_type));
  return type ? *type : -1;
}

bool Heap::is_context(Value object) const {
  const int type = type_of(object);
  return type >= layout_.first_context_type && type <= layout_.last_context_type;
}

bool Heap::is_function(Value object) const {
  const int type = type_of(object);
  return type >= layout_.first_function_type && type <= layout_.last_function_type;
}

bool Heap::is_string(Value object) const {
  const int type = type_of(object);
  return type >= 0 && type < layout_.first_nonstring_type;
}

bool Heap::append(Value string, std::size_t from, std::size_t count, int& budget, std::u16string& out) const {
  if (count == 0) return true;
  if (--budget < 0 || !is_string(string)) return false;
  const int type = type_of(string);
  const int representation = type & layout_.string_representation_mask;
  if (representation == layout_.thin_tag)
    return append(field(string, layout_.thin_actual), from, count, budget, out);
  if (representation == layout_.sliced_tag) {
    const auto offset = static_cast<std::uint32_t>(field(string, layout_.sliced_offset).integer());
    return append(field(string, layout_.sliced_parent), from + offset, count, budget, out);
  }
  if (representation == layout_.cons_tag) {
    const Value first = field(string, layout_.cons_first);
    const std::size_t split = memory_.get<std::uint32_t>(first.at(layout_.string_length)).value_or(0);
    const std::size_t in_first = from < split ? std::min(count, split - from) : 0;
    return append(first, from, in_first, budget, out) &&
           append(field(string, layout_.cons_second), from + in_first - split, count - in_first, budget, out);
  }

  const Address data = representation == layout_.sequential_tag
                           ? string.at(layout_.sequential_chars)
                           : memory_.pointer(string.at(layout_.external_data));
  if ((type & layout_.string_encoding_mask) != layout_.one_byte_tag) {
    out.resize(out.size() + count);
    return memory_.read(data + from * sizeof(char16_t), &out[out.size() - count], count * sizeof(char16_t));
  }
  std::vector<std::uint8_t> latin1(count);
  if (!memory_.read(data + from, latin1.data(), count)) return false;
  out.append(latin1.begin(), latin1.end());
  return true;
}

std::size_t Heap::string_length(Value string) const {
  return is_string(string) ? memory_.get<std::uint32_t>(string.at(layout_.string_length)).value_or(0) : 0;
}

std::optional<std::u16string> Heap::substring(Value string, std::size_t from, std::size_t count) const {
  int pieces = 256;
  std::u16string text;
  if (!is_string(string) || from + count > string_length(string) ||
      !append(string, from, count, pieces, text))
    return std::nullopt;
  return text;
}

std::optional<std::u16string> Heap::characters(Value string, std::size_t limit) const {
  const std::size_t length = string_length(string);
  return length <= limit ? substring(string, 0, length) : std::nullopt;
}

bool Heap::equals(Value string, std::string_view ascii) const {
  if (memory_.get<std::uint32_t>(string.at(layout_.string_length)) != ascii.size()) return false;
  const auto text = characters(string, ascii.size());
  return text && std::ranges::equal(*text, ascii);
}

Value Heap::native_context_of(Value context) const {
  if (!is_context(context)) return {};
  const auto slot = layout_.context_native_slot;
  return slot ? element(context, *slot) : field(field(context, 0), layout_.map_native_context);
}

std::int64_t Heap::after_locals(Value scope) const {
  const std::int64_t locals = field(scope, layout_.scope_local_count).integer();
  if (!layout_.is_version_7())
    return layout_.scope_variable_part + ((locals < V8_LOCALS_IN_TABLE ? locals : 1) + locals) * word;
  // Two bits of the flags say where `this` is kept. On the stack (1) or in the context (2), it has a slot
  // here.
  const unsigned receiver = static_cast<unsigned>(element(scope, 0).integer()) >> 7U & 3U;
  return layout_.scope_variable_part + (2 * locals + (receiver == 1 || receiver == 2 ? 1 : 0)) * word;
}

Value Heap::declared_name(Value shared) const {
  const Value scope = field(shared, layout_.shared_name_or_scope);
  return type_of(scope) == layout_.scope_info_type ? field(scope, after_locals(scope)) : scope;
}

std::optional<int> Heap::local_index(Value scope, int locals, std::string_view name) const {
  if (locals < V8_LOCALS_IN_TABLE || layout_.is_version_7()) {
    for (int index = 0; index < locals; ++index) {
      if (equals(field(scope, layout_.scope_variable_part + index * word), name)) return index;
    }
    return std::nullopt;
  }
  const Value table = field(scope, layout_.scope_variable_part);
  const int length = std::min(length_of(table), max_locals);
  for (int key = 0; key < length; ++key) {
    if (equals(element(table, key), name)) return element(table, key + 1).integer();
  }
  return std::nullopt;
}

std::optional<Heap::Variable> Heap::find_variable(Value context, std::string_view name) const {
  constexpr int scope_slot = 0;
  constexpr int outer_slot = 1;
  constexpr int max_depth = 8;
  for (int depth = 0; depth < max_depth && is_context(context);
       ++depth, context = element(context, outer_slot)) {
    const Value scope = element(context, scope_slot);
    const int locals = field(scope, layout_.scope_local_count).integer();
    const int length = length_of(context);
    if (locals < 0 || locals > length || length > max_locals) return std::nullopt;
    if (const auto index = local_index(scope, locals, name); index && *index >= 0 && *index < locals) {
      return Variable{context, static_cast<int>(layout_.array_data + (length - locals + *index) * word)};
    }
  }
  return std::nullopt;
}

Heap::InnerFields Heap::inner_fields_of(Value object) const {
  const Value map = field(object, 0);
  const int first_word = memory_.get<std::uint8_t>(map.at(layout_.map_first_inobject_word)).value_or(0);
  const int size_in_words = memory_.get<std::uint8_t>(map.at(layout_.map_size_in_words)).value_or(0);
  return {first_word, size_in_words - first_word};
}

template <typename Matches>
std::optional<int> Heap::field_index(Value object, int count, const Matches& matches) const {
  const Value descriptors = field(field(object, 0), layout_.map_descriptors);
  for (int entry = 0; entry < count; ++entry) {
    const int at = layout_.descriptors_data + entry * layout_.descriptor_size;
    if (!matches(field(descriptors, at))) continue;
    const int details = field(descriptors, at + layout_.descriptor_details).integer();
    const int index = (details & layout_.property_index_mask) >> layout_.property_index_shift;
    if (index < count) return index;
  }
  return std::nullopt;
}

template <typename Matches>
std::optional<int> Heap::find_key(Value object, const Matches& matches) const {
  const InnerFields inner = inner_fields_of(object);
  const auto index = field_index(object, inner.count, matches);
  return index ? std::optional<int>((inner.first_word + *index) * word) : std::nullopt;
}

std::optional<int> Heap::find_property(Value object, std::string_view name) const {
  return find_key(object, [&](Value key) { return equals(key, name); });
}

std::optional<int> Heap::find_property(Value object, Value key) const {
  return find_key(object, [&](Value each) { return each == key; });
}

template <typename Matches>
Value Heap::value_by_key(Value object, const Matches& matches) const {
  const auto map = memory_.get<v8_map>(field(object, 0).at(0));
  if (!map || map->type < V8_FIRST_OBJECT_TYPE) return {};
  const Value spilled = field(object, V8_OBJECT_PROPERTIES);
  if (v8_is_dictionary(&*map)) {
    const int capacity = std::min(element(spilled, V8_DICTIONARY_CAPACITY).integer(), V8_TEN_BITS + 1);
    for (int entry = 0; entry < capacity; ++entry) {
      const int at = layout_.dictionary_entries + entry * V8_ENTRY_WORDS * word;
      if (matches(field(spilled, at))) return field(spilled, at + word);
    }
    return {};
  }
  const Value descriptors{map->descriptors};
  const auto count = static_cast<int>(map->property_bits >> V8_OWN_DESCRIPTORS_SHIFT & V8_TEN_BITS);
  for (int entry = 0; entry < count; ++entry) {
    const int at = layout_.descriptors_data + entry * layout_.descriptor_size;
    if (!matches(field(descriptors, at))) continue;
    const int details = field(descriptors, at + layout_.descriptor_details).integer();
    if ((details & V8_PROPERTY_IS_IN_DESCRIPTOR) != 0) return field(descriptors, at + 2 * word);
    const int index = (details & layout_.property_index_mask) >> layout_.property_index_shift;
    const int inner_count = map->size_in_words - map->first_inner_word;
    return index < inner_count ? field(object, std::int64_t{map->first_inner_word + index} * word)
                               : element(spilled, index - inner_count);
  }
  return {};
}

Value Heap::property(Value object, std::string_view name) const {
  return value_by_key(object, [&](Value key) { return equals(key, name); });
}

Value Heap::symbol_property(Value object, std::string_view description) const {
  return value_by_key(object, [&](Value key) {
    return type_of(key) == V8_SYMBOL_TYPE && equals(field(key, V8_SYMBOL_DESCRIPTION), description);
  });
}

std::vector<Value> Heap::items_of(Value array, std::size_t limit) const {
  std::vector<Value> items;
  if (type_of(array) != layout_.js_array_type) return items;
  const Value elements = field(array, V8_OBJECT_ELEMENTS);
  const int count = std::min(field(array, V8_ARRAY_LENGTH).integer(), length_of(elements));
  for (int index = 0; index < count && items.size() < limit; ++index)
    items.push_back(element(elements, index));
  return items;
}

std::vector<Value> Heap::values_of(Value map, std::size_t limit) const {
  std::vector<Value> values;
  if (type_of(map) != layout_.js_map_type) return values;
  const Value table = field(map, V8_COLLECTION_TABLE);
  const auto number = [&](int index) { return std::int64_t{element(table, index).integer()}; };
  const std::int64_t count = number(V8_TABLE_COUNT) + number(V8_TABLE_DELETED);
  const std::int64_t first = V8_TABLE_FIRST_VALUE + number(V8_TABLE_BUCKETS);
  for (std::int64_t index = 0; index < count && values.size() < limit; ++index)
    values.push_back(element(table, first + index * V8_ENTRY_WORDS));
  return values;
}

Value Heap::variable(Value context, std::string_view name) const {
  const auto found = find_variable(context, name);
  return found ? field(found->context, found->offset) : Value{};
}

std::optional<double> Heap::number(Value value) const {
  if (value.is_integer()) return value.integer();
  return type_of(value) == layout_.heap_number_type ? memory_.get<double>(value.at(word)) : std::nullopt;
}

bool Heap::is_true(Value value) const {
  // An oddball starts with what it is as a number, which is 1 for this one alone.
  return type_of(value) == layout_.oddball_type && memory_.get<double>(value.at(word)) == 1.0;
}

Address Heap::typed_array_data(Value array) const {
  if (type_of(array) != layout_.typed_array_type || field(array, layout_.typed_array_base).bits != 0)
    return {};
  return memory_.pointer(array.at(layout_.typed_array_external));
}

}  // namespace loopscope::probes::v8
