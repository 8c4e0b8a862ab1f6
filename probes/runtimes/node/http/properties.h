// Reads those of an object's own properties whose keys the search knows.
#pragma once

#include "probes/runtimes/node/http/search.h"

enum property_limits {
  KEY_WORDS = 4,
  ENTRIES_AT_ONCE = 16,
  MOST_ENTRIES = 128,
};

#define KEY_TEXT(id, text) {text},
union http_key_text {
  char bytes[KEY_WORDS * sizeof(__u64)];
  __u64 words[KEY_WORDS];
};
struct __attribute__((may_alias)) key_words {
  __u64 words[KEY_WORDS];
};
static const union http_key_text http_key_texts[KEY_COUNT] = {FOR_EACH_KEY(KEY_TEXT)};

/// The one among `keys` that equals the text, or KEY_COUNT. The bits of `ignored` do not count.
SHARED_ONCE int key_of_text(const struct request_text* text, __u64 keys, __u64 ignored) {
  if (!text) return KEY_COUNT;
  // Read anew for each key, since there are too few registers to keep them and little stack to spare.
  const volatile __u64* words = ((const struct key_words*)text->bytes)->words;
  for (int key = 0; key < KEY_COUNT; ++key) {
    const __u64* known = http_key_texts[key].words;
    const __u64 difference =
        (words[0] ^ known[0]) | (words[1] ^ known[1]) | (words[2] ^ known[2]) | (words[3] ^ known[3]);
    // One test, since the verifier of Linux 6.1 would follow every combination of two through the loop.
    __u64 mismatch = (difference & ~ignored) | (~keys >> key & 1);
    FORGET_RANGE(mismatch);
    if (mismatch == 0) return key;
  }
  return KEY_COUNT;
}

SHARED int key_of(struct request_search* search, __u64 key) {
  if (search_is_irrelevant(search, key)) return KEY_COUNT;
  struct v8_reader* heap = &search->heap;
  const __u64 hash = v8_field(heap, key, V8_NAME_HASH) ^ search->epoch;
  struct search_known_key* known = &search->known_keys[hash_slot(hash, SEARCH_KNOWN_KEY_BITS)];
  if (known->hash == hash && known->address == key) return (int)known->key;
  const bool is_symbol = !v8_copy_string(heap, key) && heap->map.type == V8_SYMBOL_TYPE;
  if (is_symbol) v8_copy_string(heap, v8_field(heap, heap->object, V8_SYMBOL_DESCRIPTION));
  const __u64 symbols = ~0ULL << KEY_FIRST_SYMBOL;
  const int found = key_of_text(&heap->text, is_symbol ? symbols : ~symbols, 0);
  if (found == KEY_COUNT) {
    search_mark_irrelevant(search, key);
  } else {
    known->address = key;
    known->hash = hash;
    known->key = found;
  }
  return found;
}

SHARED __u64 field_value(const struct request_search* search, __u64 details) {
  const struct search_properties* own = &search->properties;
  const __u64 index = details >> V8_PROPERTY_INDEX_SHIFT & V8_TEN_BITS;
  const __u64 inner_count = own->map.size_in_words - own->map.first_inner_word;
  return index < inner_count
             ? v8_field(&search->heap, own->object, (own->map.first_inner_word + index) * sizeof(__u64))
             : v8_item(&search->heap, own->spilled, index - inner_count);
}

/// False if the entries cannot be read.
SHARED_ONCE int read_property(struct request_search* search, __u64 index) {
  if (!search) return 0;
  struct search_properties* own = &search->properties;
  if (index % ENTRIES_AT_ONCE == 0 &&
      !search_read_words(search, own->entries + index * V8_ENTRY_WORDS * sizeof(__u64), search->words,
                         (own->count - index) * V8_ENTRY_WORDS))
    return 0;
  const __u64* entry = &search->words[index % ENTRIES_AT_ONCE * V8_ENTRY_WORDS];
  const int key = key_of(search, entry[0]);
  if (key == KEY_COUNT) return 1;
  __u64 value = entry[1];
  if (!v8_is_dictionary(&own->map)) {
    const __u64 details = value >> 32;
    if ((details & V8_PROPERTY_IS_CONSTANT) != 0) own->constant |= 1ULL << key;
    value = (details & V8_PROPERTY_IS_IN_DESCRIPTOR) != 0 ? entry[2] : field_value(search, details);
  }
  own->present |= 1ULL << key;
  own->values[(__u32)key % SEARCH_KEY_SLOTS] = value;
  // Each AsyncLocalStorage has a symbol of its own with this description.
  if (key == KEY_STORE_SYMBOL) search_add_store(search, value);
  return 1;
}

/// Sets `properties`. Anything but an object has none.
SHARED_ONCE int read_properties(struct request_search* search, __u64 object) {
  if (!search) return 0;
  struct v8_reader* heap = &search->heap;
  struct search_properties* own = &search->properties;
  own->present = own->constant = 0;
  const int type = v8_type_of(heap, object);
  if (type < V8_FIRST_OBJECT_TYPE || type == V8_NO_TYPE) return 0;
  own->object = heap->object;
  own->map_address = heap->map_address;
  own->map = heap->map;
  own->spilled = v8_field(heap, own->object, V8_OBJECT_PROPERTIES);
  if (v8_is_dictionary(&own->map)) {
    own->entries = own->spilled - 1 + heap->route.dictionary_entries;
    own->count = v8_integer(v8_item(heap, own->spilled, V8_DICTIONARY_CAPACITY));
    if (own->count > MOST_ENTRIES) return 0;
  } else {
    own->entries = own->map.descriptors - 1 + heap->route.descriptor_entries;
    own->count = own->map.property_bits >> V8_OWN_DESCRIPTORS_SHIFT & V8_TEN_BITS;
  }
  for (__u64 index = 0; index < MOST_ENTRIES && index < own->count; ++index) {
    if (!read_property(search, index)) return 0;
  }
  return 1;
}

SHARED bool has_keys(const struct request_search* search, __u64 keys) {
  return (search->properties.present & keys) == keys;
}

/// Of the last object that was read. Zero if it has none.
SHARED __u64 property(const struct request_search* search, enum http_key key) {
  return search->properties.values[key] & (0 - (search->properties.present >> key & 1));
}

SHARED __u64 property_of(struct request_search* search, __u64 object, enum http_key key) {
  read_properties(search, object);
  return property(search, key);
}
