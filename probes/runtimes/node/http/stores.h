// Knows two kinds of store in an AsyncLocalStorage: OpenTelemetry's context, and those of Next.js.
#pragma once

#include "probes/runtimes/node/http/messages.h"

/// The value of an entry in a JavaScript Map, or zero past the last.
SHARED_ONCE __u64 map_value(struct request_search* search, __u64 map, __u64 index) {
  if (!search || v8_type_of(&search->heap, map) != search->heap.route.collection_type) return 0;
  const struct v8_reader* heap = &search->heap;
  const __u64 table = v8_field(heap, heap->object, V8_COLLECTION_TABLE);
  const __u64 count =
      v8_integer(v8_item(heap, table, V8_TABLE_COUNT) + v8_item(heap, table, V8_TABLE_DELETED));
  const __u64 first = V8_TABLE_FIRST_VALUE + v8_integer(v8_item(heap, table, V8_TABLE_BUCKETS));
  return index < count ? v8_item(heap, table, first + index * V8_ENTRY_WORDS) : 0;
}

/// From Node 24 on, the stores that are in force are the values of one Map.
SHARED_ONCE int add_stores(struct request_search* search, __u64 map) {
  for (__u64 index = 0; search && index < SEARCH_STORES; ++index) {
    const __u64 store = map_value(search, map, index);
    if (store == 0) break;
    search_add_store(search, store);
  }
  return 0;
}

/// For a value of an OpenTelemetry context. A span that is merely in some variable may be of any other work.
SHARED_ONCE int consider_span(struct request_search* search, __u64 span) {
  enum { trace_id_length = 32 };
  if (!search || !read_properties(search, span) || is_true(search, property(search, KEY_ENDED))) return 0;
  struct request_text* kept = &search->found.request.texts[REQUEST_SPAN_TRACE_ID];
  v8_copy_string(&search->heap, property_of(search, property(search, KEY_SPAN_CONTEXT), KEY_TRACE_ID));
  if (search->heap.text.length != trace_id_length) return 0;
  __u8 difference = 0;
  for (int index = 0; index < trace_id_length; ++index)
    difference |= kept->bytes[index] ^ search->heap.text.bytes[index];
  if (kept->length != 0 && difference != 0) search->has_rival_trace = true;
  copy_bytes(kept, &search->heap.text, sizeof *kept);
  return 0;
}

/// Takes the span of a store that is an OpenTelemetry context.
SHARED_ONCE int read_span(struct request_search* search, __u64 store) {
  if (!search) return 0;
  const __u64 values = property_of(search, store, KEY_CURRENT_CONTEXT);
  for (__u64 index = 0; index < SEARCH_STORES; ++index) {
    const __u64 value = map_value(search, values, index);
    if (value == 0) break;
    consider_span(search, value);
  }
  return 0;
}

/// Takes the spans of all the stores so far, and forgets those.
SHARED void read_spans(struct request_search* search) {
  for (__u32 index = 0; index < SEARCH_STORES && index < search->store_count; ++index)
    read_span(search, search->stores[index]);
  search->store_count = 0;
}

/// A queue may run one request's job under the span of another. The functions that await the job are still
/// under their own, and then the two are rivals.
SHARED void read_trace(struct request_search* search) {
  read_spans(search);
  if (search->found.request.texts[REQUEST_SPAN_TRACE_ID].length == 0) return;
  for (__u32 index = 0; index < SEARCH_RESUMPTIONS && index < search->resumption_count; ++index) {
    add_stores(search, search->resumptions[index].continuation);
    read_properties(search, search->resumptions[index].promise);
  }
  read_spans(search);
}

/// Nothing but these closures ties React's rendering to a request in Next.js.
SHARED_ONCE int add_closures_of_next(struct request_search* search, __u64 store) {
  if (!search) return 0;
  const __u64 accessor = property_of(search, store, KEY_MUTABLE_COOKIES);
  if (accessor != 0) search_add(search, v8_field(&search->heap, accessor, V8_ACCESSOR_GETTER), REACH_OF_CODE);
  search_add(search, property_of(search, property(search, KEY_AFTER_CONTEXT), KEY_ON_CLOSE), 1);
  return 0;
}
