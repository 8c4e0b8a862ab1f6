#include "probes/runtimes/python/objects.hpp"

#include <algorithm>
#include <codecvt>
#include <locale>

namespace loopscope::probes::python {
namespace {

constexpr std::size_t most_cached = 4096;
constexpr std::size_t most_dict_entries = 100'000;

template <typename Unit>
std::u32string characters_at(const Memory& memory, Address start, std::size_t count) {
  std::vector<Unit> units(count);
  if (!memory.read(start, units.data(), count * sizeof(Unit))) return {};
  return {units.begin(), units.end()};
}

}  // namespace

std::shared_ptr<ObjectCache::Type> Objects::type_at(Address address) const {
  constexpr std::size_t most_bases = 16;
  constexpr std::size_t longest_name = 64;
  if (!may_be_pointer(address)) return nullptr;
  const std::scoped_lock lock(cache_.mutex_);
  if (const auto known = cache_.types_.find(address); known != cache_.types_.end()) return known->second;
  auto type = std::make_shared<ObjectCache::Type>();
  for (Address each = address; may_be_pointer(each) && type->lineage.size() < most_bases;
       each = field(each, offset::type_base))
    type->lineage.push_back(memory_.text(field(each, offset::type_name), longest_name));
  if (type->lineage.back() != "object") return nullptr;
  type->flags = field(address, offset::type_flags).value;
  type->instance_size = field(address, offset::type_instance_size).value;
  type->dict_offset = field(address, offset::type_dict_offset).value;
  if (cache_.types_.size() == most_cached) cache_.types_.clear();
  return cache_.types_[address] = std::move(type);
}

bool Objects::is(Address object, std::string_view type) const {
  const auto own = type_at(type_of(object));
  return own && std::ranges::count(own->lineage, type) != 0;
}

std::string Objects::type_name(Address object) const {
  const auto own = type_at(type_of(object));
  return own ? own->lineage.front() : "";
}

std::string Objects::text(Address string, std::size_t limit) const {
  struct Head {
    std::uint64_t length, hash;
    std::uint8_t interned : 2, unit_size : 3, is_compact : 1, is_ascii : 1;
  };
  const auto head = is(string, "str") ? memory_.get<Head>(string + offset::length) : std::nullopt;
  if (!head || head->is_compact == 0) return {};
  const Address start = string + (head->is_ascii != 0 ? layout_.ascii_text : layout_.wide_text);
  const std::size_t length = std::min<std::uint64_t>(head->length, limit);
  const std::u32string characters = head->unit_size == 1 ? characters_at<std::uint8_t>(memory_, start, length)
                                    : head->unit_size == 2 ? characters_at<char16_t>(memory_, start, length)
                                                           : characters_at<char32_t>(memory_, start, length);
  return std::wstring_convert<std::codecvt_utf8<char32_t>, char32_t>("").to_bytes(characters);
}

std::string Objects::bytes(Address object, std::size_t limit) const {
  constexpr std::uint64_t start = 32;
  if (!is(object, "bytes")) return {};
  std::string copy(std::min<std::uint64_t>(field(object, offset::length).value, limit), '\0');
  return memory_.read(object + start, copy.data(), copy.size()) ? copy : "";
}

std::optional<std::uint64_t> Objects::count(Address object) const {
  struct Number {
    std::uint64_t size;  ///< from 3.12, above three bits of which the second is set for a negative number
    std::array<std::uint32_t, 2> digits;
  };
  constexpr int digit_bits = 30;
  const auto number = is(object, "int") ? memory_.get<Number>(object + offset::length) : std::nullopt;
  if (!number || (layout_.minor >= 12 && (number->size & 2U) != 0)) return std::nullopt;
  const std::uint64_t digits = layout_.minor >= 12 ? number->size >> 3U : number->size;
  if (digits > 2) return std::nullopt;
  return (digits > 0 ? number->digits[0] : 0) +
         (digits > 1 ? std::uint64_t{number->digits[1]} << digit_bits : 0);
}

std::optional<double> Objects::real(Address object) const {
  return is(object, "float") ? memory_.get<double>(object + offset::content) : std::nullopt;
}

std::vector<Address> Objects::items(Address sequence, std::size_t limit) const {
  const bool is_list = is(sequence, "list");
  if (!is_list && !is(sequence, "tuple")) return {};
  // From 3.14 a tuple keeps its hash before its items.
  const Address start = sequence + (!is_list && layout_.minor >= 14 ? 32 : 24);
  return memory_.words(is_list ? memory_.pointer(start) : start,
                       std::min<std::uint64_t>(field(sequence, offset::length).value, limit));
}

std::vector<Address> Objects::members(Address set, std::size_t limit) const {
  constexpr std::uint64_t mask = 32;
  constexpr std::uint64_t table = 40;
  constexpr Address hash_of_removed{~std::uint64_t{0}};
  if (!is(set, "set")) return {};
  // A table is at least an eighth full when it has just grown. Each slot is a key and its hash.
  const std::uint64_t slots = std::min<std::uint64_t>(field(set, mask).value, 16 * limit) + 1;
  const std::vector<Address> words = memory_.words(field(set, table), 2 * slots);
  std::vector<Address> found;
  for (std::size_t index = 0; index + 1 < words.size() && found.size() < limit; index += 2) {
    if (words[index] && words[index + 1] != hash_of_removed) found.push_back(words[index]);
  }
  return found;
}

Objects::Table Objects::table_of_keys(Address keys) const {
  struct Head {
    std::uint64_t references;
    std::uint8_t log2_size, log2_index_bytes, has_only_strings;
    std::uint64_t usable, size;
  };
  constexpr int largest_index = 32;
  const auto head = may_be_pointer(keys) ? memory_.get<Head>(keys) : std::nullopt;
  if (!head || head->log2_index_bytes > largest_index) return {};
  return {.keys = keys,
          .entries = keys + sizeof(Head) + (std::uint64_t{1} << head->log2_index_bytes),
          .size = std::min<std::uint64_t>(head->size, most_dict_entries),
          .entry_words = head->has_only_strings != 0 ? 2U : 3U};
}

/// From 3.13 they have a header.
Address Objects::first_value(Address values) const {
  return values && layout_.minor >= 13 ? values + word_size : values;
}

Objects::Table Objects::table_of(Address dict) const {
  constexpr std::uint64_t keys_and_values = 32;
  const auto parts = is(dict, "dict") ? memory_.get<Entry>(dict + keys_and_values) : std::nullopt;
  if (!parts) return {};
  Table table = table_of_keys(parts->key);
  table.values = first_value(parts->value);
  return table;
}

Objects::Entry Objects::entry_at(const Table& table, std::size_t index) const {
  const Address end = table.entries + (index + 1) * table.entry_words * word_size;
  Entry entry = memory_.get<Entry>(end - sizeof(Entry)).value_or(Entry{});
  if (table.values) entry.value = memory_.pointer(table.values + index * word_size);
  return entry;
}

std::vector<Objects::Entry> Objects::entries(Address dict) const {
  const Table table = table_of(dict);
  std::vector<Entry> found;
  for (std::size_t index = 0; index < table.size; ++index) {
    if (const Entry entry = entry_at(table, index); entry.value) found.push_back(entry);
  }
  return found;
}

std::optional<std::size_t> Objects::place_of(const Table& table, std::string_view key) const {
  const CachedMemory pages(memory_);
  const Objects cached(pages, layout_, cache_);
  for (std::size_t index = 0; index < table.size; ++index) {
    const Address each = cached.entry_at(table, index).key;
    if (cached.field(each, offset::length).value == key.size() && cached.text(each, key.size()) == key)
      return index;
  }
  return std::nullopt;
}

Address Objects::lookup(Address dict, std::string_view key) const {
  const Table table = table_of(dict);
  const std::pair name(table.keys, std::string(key));
  std::unique_lock lock(cache_.mutex_);
  const auto known = cache_.keys_.find(name);
  const auto last = known != cache_.keys_.end() ? std::optional(known->second) : std::nullopt;
  lock.unlock();
  if (last && last->index < table.size) {
    if (const Entry entry = entry_at(table, last->index); entry.key == last->key) return entry.value;
  }
  const auto place = place_of(table, key);
  if (!place) return {};
  const Entry entry = entry_at(table, *place);
  lock.lock();
  if (cache_.keys_.size() == most_cached) cache_.keys_.clear();
  cache_.keys_[name] = {*place, entry.key};
  return entry.value;
}

Address Objects::value_of(Address type_address, ObjectCache::Type& type, Address values,
                          std::string_view name) const {
  std::unique_lock lock(cache_.mutex_);
  const auto known = type.value_places.find(name);
  auto place = known != type.value_places.end() ? std::optional(known->second) : std::nullopt;
  lock.unlock();
  if (!place) {
    place = place_of(table_of_keys(field(type_address, layout_.type_shared_keys)), name);
    if (!place) return {};
    lock.lock();
    type.value_places.emplace(name, *place);
  }
  return memory_.pointer(first_value(values) + *place * word_size);
}

Address Objects::attribute(Address object, std::string_view name) const {
  constexpr std::uint64_t has_inline_values = 1U << 2U;
  constexpr std::uint64_t has_managed_dict = 1U << 4U;
  const Address type_address = type_of(object);
  const auto type = type_at(type_address);
  if (!type) return {};
  if ((type->flags & has_managed_dict) == 0)
    return type->dict_offset != 0 ? lookup(field(object, type->dict_offset), name) : Address{};
  // Until something asks for its __dict__, an instance holds only the values, and its class the keys.
  const Address dict = memory_.pointer(object - 3 * word_size);
  Address values;
  if (layout_.minor == 11) {
    values = memory_.pointer(object - 4 * word_size);
  } else if (layout_.minor == 12) {
    if (dict.value % 2 == 1) values = dict + 1;
  } else if (!dict && (type->flags & has_inline_values) != 0) {
    values = object + type->instance_size;
  }
  return values ? value_of(type_address, *type, values, name) : lookup(dict, name);
}

Address Objects::attribute(Address object, std::initializer_list<std::string_view> path) const {
  for (const std::string_view name : path) object = attribute(object, name);
  return object;
}

}  // namespace loopscope::probes::python
