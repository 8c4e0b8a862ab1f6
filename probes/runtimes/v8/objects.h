// Reads V8's objects and strings at the instant of a snapshot, even in the middle of a collection.
#pragma once

#include "probes/runtimes/task.h"
#include "probes/runtimes/v8/frame.h"

/// What is the same in every build. ObjectLayout checks those for which V8 has a constant. Offsets count from
/// an object's start.
enum v8_fixed_layout {
  V8_SYMBOL_TYPE = 128,  ///< strings come before it
  V8_SYMBOL_DESCRIPTION = 16,
  V8_FIRST_OBJECT_TYPE = 1040,  ///< of those that have properties
  V8_PLAIN_OBJECT_TYPE = 1057,
  V8_NO_TYPE = 0xffff,

  V8_STRING_SHAPE_MASK = 7,
  V8_SEQUENTIAL_STRING = 0,
  V8_CONS_STRING = 1,
  V8_SLICED_STRING = 3,
  V8_THIN_STRING = 5,
  V8_ONE_BYTE_STRING = 8,
  V8_UNCACHED_STRING = 16,  ///< an external one that has no pointer to its characters
  V8_NAME_HASH = 8,         ///< of a string or a symbol
  V8_STRING_LENGTH = 12,
  V8_STRING_CHARACTERS = 16,

  V8_LIST_LENGTH = 8,  ///< in a FixedArray, a context or a hash table
  V8_LIST_ITEMS = 16,
  V8_OBJECT_PROPERTIES = 8,
  V8_OBJECT_ELEMENTS = 16,
  V8_ARRAY_LENGTH = 24,
  V8_BOUND_FUNCTION_FIELDS = 24,  ///< the target, the receiver, and a list of arguments

  V8_COLLECTION_TABLE = 24,
  /// Indices in that table. Its entries follow its buckets, and each starts with its key.
  V8_TABLE_COUNT = 0,
  V8_TABLE_DELETED = 1,
  V8_TABLE_BUCKETS = 2,
  V8_TABLE_FIRST_VALUE = 4,

  /// A context's type, counted from the first.
  V8_BLOCK_CONTEXT = 1,
  V8_CATCH_CONTEXT = 2,
  V8_FUNCTION_CONTEXT = 5,
  V8_MODULE_CONTEXT = 6,
  V8_CONTEXT_KINDS = 10,
  V8_SCOPE_LOCAL_COUNT = 24,
  /// From this many locals on, a scope keeps their names in one hash table.
  V8_LOCALS_IN_TABLE = 75,
};

/// Likewise for properties.
enum v8_property_layout {
  V8_DICTIONARY_BIT = 21,  ///< in a map's `property_bits`
  V8_OWN_DESCRIPTORS_SHIFT = 10,
  V8_TEN_BITS = 1023,
  V8_DICTIONARY_CAPACITY = 2,  ///< an index
  V8_ENTRY_WORDS = 3,          ///< a key, then a descriptor's details or a dictionary's value
  V8_ACCESSOR_GETTER = 8,      ///< in the value of a property that has one
  V8_PROPERTY_IS_CONSTANT = 2,
  V8_PROPERTY_IS_IN_DESCRIPTOR = 32,
  V8_PROPERTY_INDEX_SHIFT = 19,
};

/// What differs between builds.
struct heap_route {
  __u16 first_context_type;  ///< zero when the heap cannot be walked
  __u16 first_function_type;
  __u16 last_function_type;
  __u16 bound_function_type;
  __u16 array_type;
  __u16 collection_type;  ///< a JavaScript Map
  __u16 promise_type;
  __u16 reaction_type;
  __u16 capability_type;
  __u16 fulfill_task_type;
  __u16 reject_task_type;
  __u16 async_function_type;
  __u16 async_generator_type;
  __u8 function_context;
  __u8 shared_parameter_count;
  __u8 scope_variables;
  __u8 descriptor_entries;
  __u8 dictionary_entries;
  __u8 continuation_size;  ///< of the embedder's data at the start of a microtask or a reaction
};

/// An object's hidden class.
struct v8_map {
  __u64 own_map;
  __u8 size_in_words;
  __u8 first_inner_word;
  __u16 unused;
  __u16 type;
  __u16 other_bits;
  __u32 property_bits;
  __u32 padding;
  __u64 prototype;
  __u64 constructor;
  __u64 descriptors;
};

/// A string after its map.
struct v8_string {
  __u32 hash;
  __u32 length;
  __u64 first;   ///< the string that it refers to
  __u64 second;  ///< a cons string's other half, a slice's offset, or an external string's characters
};

enum v8_string_limits { V8_STRING_STEPS = 16, V8_TEXT_MASK = 255 };

/// An eBPF program has 512 bytes of stack for all its calls, so a walk keeps its state here.
struct v8_reader {
  target_memory memory;
  struct heap_route route;
  struct function_route functions;

  __u64 object;  ///< the last that was opened, at its present address
  __u64 map_address;
  struct v8_map map;

  __u64 pieces[V8_STRING_STEPS];  ///< of a string, still to be copied; the next one last
  __u64 piece_count;
  __u64 slice_start;
  __u64 slice_length;  ///< zero unless the next piece is a slice's parent
  struct v8_string string;
  struct request_text text;              ///< the last string that was copied
  char overrun[2 * (V8_TEXT_MASK + 1)];  ///< never written, but the verifier cannot tell
};

SHARED bool v8_is_object(__u64 value) { return (value & 3) == 1; }
SHARED __s64 v8_integer(__u64 value) { return (__s64)value >> 32; }

SHARED bool v8_is_dictionary(const struct v8_map* map) {
  return (map->property_bits >> V8_DICTIONARY_BIT & 1) != 0;
}

SHARED __u64 v8_field(const struct v8_reader* reader, __u64 object, __u64 offset) {
  return target_word(reader->memory, object - 1 + offset);
}

SHARED __u64 v8_item(const struct v8_reader* reader, __u64 list, __u64 index) {
  return v8_field(reader, list, V8_LIST_ITEMS + index * sizeof(__u64));
}

/// Sets `object` and `map_address`. The collector leaves a moved object's new address in place of its map.
SHARED bool v8_locate(struct v8_reader* reader, __u64 value) {
  reader->object = value;
  if (!v8_is_object(value) || !target_read(reader->memory, value - 1, &reader->map_address, sizeof(__u64)))
    return false;
  if (v8_is_object(reader->map_address)) return true;
  reader->object = reader->map_address + 1;
  return target_read(reader->memory, reader->map_address, &reader->map_address, sizeof(__u64)) &&
         v8_is_object(reader->map_address);
}

/// Sets `map` as well, and returns the type.
SHARED __u32 v8_open(struct v8_reader* reader, __u64 value) {
  if (!v8_locate(reader, value) ||
      !target_read(reader->memory, reader->map_address - 1, &reader->map, sizeof reader->map))
    return V8_NO_TYPE;
  return reader->map.type;
}

/// The same, for callers that can afford a call: an eBPF program nests eight at most.
SHARED_ONCE int v8_type_of(struct v8_reader* reader, __u64 value) {
  return reader ? (int)v8_open(reader, value) : V8_NO_TYPE;
}

SHARED bool v8_is_function_type(const struct v8_reader* reader, __u32 type) {
  return type >= reader->route.first_function_type && type <= reader->route.last_function_type;
}

SHARED void v8_push_piece(struct v8_reader* reader, __u64 string) {
  reader->pieces[reader->piece_count++ % V8_STRING_STEPS] = string;
}

/// Appends what there is room for of a string that holds its own characters.
SHARED bool v8_append_characters(struct v8_reader* reader, __u32 type) {
  if ((type & (V8_ONE_BYTE_STRING | V8_UNCACHED_STRING)) != V8_ONE_BYTE_STRING) return false;
  const __u64 start = (type & V8_STRING_SHAPE_MASK) == V8_SEQUENTIAL_STRING
                          ? reader->object - 1 + V8_STRING_CHARACTERS
                          : reader->string.second;
  const __u64 from = start + reader->slice_start;
  const __u64 count = reader->slice_length != 0 ? reader->slice_length : reader->string.length;
  __u64 offset = reader->text.length;
  reader->slice_start = reader->slice_length = 0;
  reader->text.length += count;
  if (offset >= REQUEST_TEXT_BYTES) return true;
  __u64 size = count < REQUEST_TEXT_BYTES - offset ? count : REQUEST_TEXT_BYTES - offset;
  FORGET_RANGE(offset);
  FORGET_RANGE(size);
  return target_read(reader->memory, from, reader->text.bytes + (offset & V8_TEXT_MASK), size & V8_TEXT_MASK);
}

SHARED bool v8_copy_piece(struct v8_reader* reader) {
  const __u32 type = v8_open(reader, reader->pieces[--reader->piece_count % V8_STRING_STEPS]);
  const __u32 shape = type & V8_STRING_SHAPE_MASK;
  // A short string may end where the mapping does.
  const __u32 words = shape == V8_SEQUENTIAL_STRING ? 1 : shape == V8_THIN_STRING ? 2 : 3;
  if (type >= V8_SYMBOL_TYPE || !target_read(reader->memory, reader->object - 1 + sizeof(__u64),
                                             &reader->string, words * sizeof(__u64)))
    return false;
  if (shape == V8_CONS_STRING) {
    v8_push_piece(reader, reader->string.second);
  } else if (shape == V8_SLICED_STRING) {
    reader->slice_start = reader->string.second >> 32;
    reader->slice_length = reader->string.length;
  } else if (shape != V8_THIN_STRING) {
    return v8_append_characters(reader, type);
  }
  v8_push_piece(reader, reader->string.first);
  return true;
}

/// Sets `text`, whose first 32 bytes are padded with zeros. It is left empty for anything but a string of
/// one-byte characters, which is what HTTP's are.
SHARED_ONCE int v8_copy_string(struct v8_reader* reader, __u64 string) {
  if (!reader) return 0;
  __builtin_memset(&reader->text, 0, sizeof reader->text.length + 32);
  reader->piece_count = reader->slice_start = reader->slice_length = 0;
  v8_push_piece(reader, string);
  for (int step = 0; step < V8_STRING_STEPS && v8_copy_piece(reader); ++step) {
    if (reader->piece_count == 0) return 1;
  }
  __builtin_memset(&reader->text, 0, sizeof reader->text.length + 32);
  return 0;
}
