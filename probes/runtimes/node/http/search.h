// The state of a search for the HTTP request that a thread is serving, and its queue of objects to visit.
#pragma once

#include "probes/runtimes/v8/promises.h"

/// Objects are told by their own properties: constructors' names are not reliable, and hidden classes differ
/// from one request to the next. The symbols come last, and are known by their descriptions.
#define FOR_EACH_KEY(KEY)                                    \
  KEY(RAW_HEADERS, "rawHeaders")                             \
  KEY(HEADER_BLOCK, "_header")                               \
  KEY(REQ, "req")                                            \
  KEY(RAW, "raw")                                            \
  KEY(REQUEST, "request")                                    \
  KEY(NEXT_RESPONSE, "_res")                                 \
  KEY(HTTP2_PATH, ":path")                                   \
  KEY(CURRENT_CONTEXT, "_currentContext")                    \
  KEY(SPAN_CONTEXT, "_spanContext")                          \
  KEY(METHOD, "method")                                      \
  KEY(URL, "url")                                            \
  KEY(ORIGINAL_URL, "originalUrl")                           \
  KEY(BASE_URL, "baseUrl")                                   \
  KEY(ROUTE, "route")                                        \
  KEY(PATH, "path")                                          \
  KEY(CONFIG, "config")                                      \
  KEY(ON, "on")                                              \
  KEY(SOCKET, "socket")                                      \
  KEY(HTTP_MESSAGE, "_httpMessage")                          \
  KEY(FINISHED, "finished")                                  \
  KEY(PARSER, "parser")                                      \
  KEY(INCOMING, "incoming")                                  \
  KEY(FLAGS, "flags")                                        \
  KEY(HTTP2_METHOD, ":method")                               \
  KEY(TRACEPARENT, "traceparent")                            \
  KEY(REQUEST_ID, "x-request-id")                            \
  KEY(TRACE_ID, "traceId")                                   \
  KEY(ENDED, "_ended")                                       \
  KEY(AFTER_CONTEXT, "afterContext")                         \
  KEY(ON_CLOSE, "onClose")                                   \
  KEY(MUTABLE_COOKIES, "mutableCookies")                     \
  KEY(STREAM_SYMBOL, "stream")                               \
  KEY(PROTOCOL_SYMBOL, "protocol")                           \
  KEY(STORE_SYMBOL, "kResourceStore")                        \
  KEY(STORES_SYMBOL, "kAsyncContextFrame")                   \
  KEY(STATE_SYMBOL, "state")                                 \
  KEY(REQUEST_SYMBOL, "request")                             \
  KEY(HEADERS_SYMBOL, "headers")                             \
  KEY(SENSITIVE_SYMBOL, "sensitiveHeaders")                  \
  KEY(OLD_SENSITIVE_SYMBOL, "nodejs.http2.sensitiveHeaders") \
  KEY(FASTIFY_SYMBOL, "fastify.context")

#define KEY_ID(id, text) KEY_##id,
enum http_key { FOR_EACH_KEY(KEY_ID) KEY_COUNT, KEY_FIRST_SYMBOL = KEY_STREAM_SYMBOL };
#define KEY_BIT(id) (1ULL << KEY_##id)

/// An object that has none of these leads nowhere.
#define LEADING_KEYS                                                                                       \
  (KEY_BIT(RAW_HEADERS) | KEY_BIT(REQ) | KEY_BIT(RAW) | KEY_BIT(REQUEST) | KEY_BIT(HTTP2_PATH) |           \
   KEY_BIT(CURRENT_CONTEXT) | KEY_BIT(NEXT_RESPONSE) | KEY_BIT(STREAM_SYMBOL) | KEY_BIT(PROTOCOL_SYMBOL) | \
   KEY_BIT(STORE_SYMBOL) | KEY_BIT(STORES_SYMBOL))

enum search_limits {
  SEARCH_QUEUE = 256,
  SEARCH_SEEN_BITS = 9,
  SEARCH_IRRELEVANT_BITS = 10,
  SEARCH_KNOWN_KEY_BITS = 8,
  SEARCH_KEY_SLOTS = 64,
  SEARCH_STORES = 16,
  SEARCH_RESUMPTIONS = 4,
  SEARCH_WORDS = 64,  ///< read at once
  SEARCH_WRAPPERS = 4,
};

/// A value's reach is how many more times the search may go from a function to its variables.
enum { REACH_OF_CODE = 2 };

/// The properties of the last object that was read.
struct search_properties {
  __u64 object;
  __u64 map_address;
  struct v8_map map;
  __u64 spilled;   ///< those that it has no room for, or its dictionary
  __u64 entries;   ///< where its descriptors or its dictionary's entries start
  __u64 count;     ///< of those
  __u64 present;   ///< a bit for each key
  __u64 constant;  ///< likewise, for those that V8 has never seen reassigned
  __u64 values[SEARCH_KEY_SLOTS];
};

/// The values that describe a request.
struct search_request {
  __u64 identity;  ///< an IncomingMessage, or an HTTP/2 stream
  __u64 message;   ///< the object that a framework wraps, if there is one
  __u64 prototype;
  __u64 method;
  __u64 target;
  __u64 raw_headers;
  __u64 route;
  __u64 base_url;
  __u64 add_listener;
};

/// A key whose text has been compared. Its hash shows that no other has taken its place since.
struct search_known_key {
  __u64 address;
  __u64 hash;
  __u64 key;
};

struct search_wrapper {
  __u64 message;
  __u64 route_context;
};

/// Where AsyncLocalStorage keeps the stores under which a reaction will run: in the first from Node 24 on,
/// and before that on the second.
struct search_resumption {
  __u64 continuation;
  __u64 promise;
};

struct request_search {
  struct task_facts found;
  __u64 epoch;  ///< these two are a task_scratch_head
  struct v8_reader heap;
  struct v8_link link;
  struct search_properties properties;
  __u64 words[SEARCH_WORDS];
  __u64 details[SEARCH_WORDS];

  __u64 queue[SEARCH_QUEUE];
  __u8 reaches[SEARCH_QUEUE];
  __u64 queued;
  __u64 reach;  ///< of the object that is being visited
  __u64 round;  ///< counts searches in its top bits, so that `seen` need not be cleared
  __u64 seen[1 << SEARCH_SEEN_BITS];
  /// Maps, keys and modules' contexts of no interest. An entry that the collector has outdated only hides
  /// one.
  __u64 irrelevant[1 << SEARCH_IRRELEVANT_BITS];
  struct search_known_key known_keys[1 << SEARCH_KNOWN_KEY_BITS];

  struct search_request candidate;
  struct search_request request;
  __u64 http2_headers;
  struct search_wrapper wrappers[SEARCH_WRAPPERS];  ///< Fastify's requests
  __u64 stores[SEARCH_STORES];
  struct search_resumption resumptions[SEARCH_RESUMPTIONS];  ///< the last that were seen
  __u32 resumption_count;
  __u32 wrapper_count;
  __u32 store_count;
  bool is_wanted;
  bool has_rival_request;
  bool has_rival_headers;
  bool has_rival_trace;
};

SHARED bool search_is_irrelevant(const struct request_search* search, __u64 address) {
  return search->irrelevant[hash_slot(address, SEARCH_IRRELEVANT_BITS)] == (address ^ search->epoch);
}

SHARED void search_mark_irrelevant(struct request_search* search, __u64 address) {
  search->irrelevant[hash_slot(address, SEARCH_IRRELEVANT_BITS)] = address ^ search->epoch;
}

SHARED bool is_searched_context(const struct v8_reader* heap, __u32 type) {
  const __u32 kind = type - heap->route.first_context_type;
  return kind == V8_FUNCTION_CONTEXT || kind == V8_BLOCK_CONTEXT || kind == V8_CATCH_CONTEXT;
}

/// For the object that was located last.
SHARED bool search_is_worth_a_visit(struct request_search* search, __u64 reach) {
  const struct v8_reader* heap = &search->heap;
  if (search_is_irrelevant(search, heap->map_address)) return false;
  const __u32 type = (__u16)target_u32(heap->memory, heap->map_address + heap->functions.map_type);
  if (v8_is_function_type(heap, type) || type == heap->route.bound_function_type) return reach != 0;
  if (type == V8_PLAIN_OBJECT_TYPE || type == heap->route.reaction_type || type == v8_generator_type(heap) ||
      is_searched_context(heap, type))
    return true;
  search_mark_irrelevant(search, heap->map_address);
  return false;
}

/// Queues the value, unless it has been already or is of a kind that leads nowhere.
SHARED_ONCE int search_add(struct request_search* search, __u64 value, __u64 reach) {
  if (!search || !search->is_wanted || !v8_is_object(value) || search->queued >= SEARCH_QUEUE) return 0;
  __u64* seen = &search->seen[hash_slot(value, SEARCH_SEEN_BITS)];
  if (*seen == (value ^ search->round) || search_is_irrelevant(search, value)) return 0;
  *seen = value ^ search->round;
  if (!v8_locate(&search->heap, value) || !search_is_worth_a_visit(search, reach)) return 0;
  const __u64 place = search->queued++ % SEARCH_QUEUE;
  search->queue[place] = search->heap.object;
  search->reaches[place] = reach;
  return 0;
}

/// For a store of AsyncLocalStorage. It is not searched like a variable: a queue often runs one request's job
/// under the store of another.
SHARED void search_add_store(struct request_search* search, __u64 store) {
  if (search->store_count < SEARCH_STORES && v8_is_object(store))
    search->stores[search->store_count++ % SEARCH_STORES] = store;
}

/// Reads `count` words into one of the search's buffers, or as many as it holds.
SHARED bool search_read_words(const struct request_search* search, __u64 address, __u64* words, __u64 count) {
  FORGET_RANGE(count);
  if (count > SEARCH_WORDS) count = SEARCH_WORDS;
  return target_read(search->heap.memory, address, words, count * sizeof(__u64));
}

/// Queues words that lie side by side.
SHARED_ONCE int search_add_words(struct request_search* search, __u64 address, __u64 count, __u64 reach) {
  const __u64 most = 8;
  if (!search || !search_read_words(search, address, search->words, count < most ? count : most)) return 0;
  for (__u64 index = 0; index < most && index < count; ++index)
    search_add(search, search->words[index], reach);
  return 0;
}
