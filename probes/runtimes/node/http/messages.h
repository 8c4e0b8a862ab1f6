// Knows the objects of Node's HTTP servers, of Express and of Fastify.
#pragma once

#include "probes/runtimes/node/http/properties.h"

/// The places in a request_facts' `language_data`, all zero unless Express has routed the request. Its routes
/// know their paths only within their router, so the tracer looks for the rest.
enum express_fact {
  EXPRESS_ROUTE,
  EXPRESS_PROTOTYPE,  ///< of the request, which leads to the application
};

enum message_limits { MOST_HEADERS = 64 };

/// The value as it is after any move, so that it can be compared.
SHARED __u64 settled(struct request_search* search, __u64 value) {
  v8_type_of(&search->heap, value);
  return search->heap.object;
}

/// An oddball starts with what it is as a number.
SHARED bool is_true(const struct request_search* search, __u64 value) {
  const __u64 one_as_double = 0x3ff0000000000000;
  return v8_is_object(value) && v8_field(&search->heap, value, sizeof(__u64)) == one_as_double;
}

/// Takes the candidate as the request. With two of them in reach, there is no telling whose work this is.
SHARED void accept_candidate(struct request_search* search) {
  if (search->request.identity != 0 && search->request.identity != search->candidate.identity)
    search->has_rival_request = true;
  search->request = search->candidate;
  // OpenTelemetry replaces this method with a closure that holds the request's span.
  search_add(search, search->request.add_listener, 1);
}

/// For the IncomingMessage whose properties were read last. A request that is over may still be in the
/// variables of a timer that it has started, so only one in flight counts.
SHARED void consider_message(struct request_search* search) {
  struct search_request* candidate = &search->candidate;
  candidate->identity = candidate->message = search->properties.object;
  candidate->prototype = search->properties.map.prototype;
  candidate->method = property(search, KEY_METHOD);
  // Routers rewrite `url`.
  candidate->target = property(search, KEY_ORIGINAL_URL);
  if (candidate->target == 0) candidate->target = property(search, KEY_URL);
  candidate->raw_headers = property(search, KEY_RAW_HEADERS);
  candidate->route = property(search, KEY_ROUTE);
  candidate->base_url = property(search, KEY_BASE_URL);
  candidate->add_listener = property(search, KEY_ON);
  // A client's response has no method.
  if (v8_type_of(&search->heap, candidate->method) >= V8_SYMBOL_TYPE) return;

  read_properties(search, property(search, KEY_SOCKET));
  const __u64 response = property(search, KEY_HTTP_MESSAGE);
  // The parser keeps a request whose body was never read, though its response is long gone.
  if (v8_type_of(&search->heap, response) != V8_PLAIN_OBJECT_TYPE) return;
  // The response can still be that to the request before.
  if (settled(search, property_of(search, property(search, KEY_PARSER), KEY_INCOMING)) !=
          candidate->message &&
      (settled(search, property_of(search, response, KEY_REQ)) != candidate->message ||
       is_true(search, property(search, KEY_FINISHED))))
    return;
  accept_candidate(search);
}

/// For the server's HTTP/2 stream whose properties were read last.
SHARED void consider_stream(struct request_search* search) {
  enum { closed_flag = 2 };
  __builtin_memset(&search->candidate, 0, sizeof search->candidate);
  search->candidate.identity = search->properties.object;
  search->candidate.message = settled(search, property(search, KEY_REQUEST_SYMBOL));
  const __u64 flags = property_of(search, property(search, KEY_STATE_SYMBOL), KEY_FLAGS);
  if (has_keys(search, KEY_BIT(FLAGS)) && (v8_integer(flags) & closed_flag) == 0) accept_candidate(search);
}

/// Without the compatibility API, a stream does not know its headers: they are an argument beside it. Those
/// that Node has received are a dictionary with a symbol, which a parsed body cannot imitate.
SHARED void consider_headers(struct request_search* search) {
  if (!v8_is_dictionary(&search->properties.map) ||
      (search->properties.present & (KEY_BIT(SENSITIVE_SYMBOL) | KEY_BIT(OLD_SENSITIVE_SYMBOL))) == 0)
    return;
  if (search->http2_headers != 0 && search->http2_headers != search->properties.object)
    search->has_rival_headers = true;
  search->http2_headers = search->properties.object;
}

SHARED void keep_text(struct request_search* search, enum request_part part, __u64 string) {
  v8_copy_string(&search->heap, string);
  copy_bytes(&search->found.request.texts[part], &search->heap.text, sizeof search->heap.text);
}

/// Of all the headers, only two are copied. `pair` is the address of a name, which its value follows.
SHARED_ONCE int read_header(struct request_search* search, __u64 pair) {
  if (!search) return 0;
  const __u64 name = target_word(search->heap.memory, pair);
  const __u32 length = target_u32(search->heap.memory, name - 1 + V8_STRING_LENGTH);
  if (length != sizeof "traceparent" - 1 && length != sizeof "x-request-id" - 1) return 0;
  v8_copy_string(&search->heap, name);
  const __u64 letter_case = 0x2020202020202020;
  const int key = key_of_text(&search->heap.text, KEY_BIT(TRACEPARENT) | KEY_BIT(REQUEST_ID), letter_case);
  if (key == KEY_TRACEPARENT)
    keep_text(search, REQUEST_TRACEPARENT, target_word(search->heap.memory, pair + sizeof(__u64)));
  if (key == KEY_REQUEST_ID)
    keep_text(search, REQUEST_ID, target_word(search->heap.memory, pair + sizeof(__u64)));
  return 0;
}

SHARED void describe_message(struct request_search* search) {
  struct v8_reader* heap = &search->heap;
  const struct search_request* request = &search->request;
  keep_text(search, REQUEST_METHOD, request->method);
  keep_text(search, REQUEST_TARGET, request->target);
  if (request->route != 0 && request->base_url != 0) {
    keep_text(search, REQUEST_ROUTE_BASE, request->base_url);
    __u64* express = search->found.request.language_data;
    express[EXPRESS_PROTOTYPE] = request->prototype;
    express[EXPRESS_ROUTE] = settled(search, request->route);
    keep_text(search, REQUEST_ROUTE, property_of(search, request->route, KEY_PATH));
  }
  if (v8_type_of(heap, request->raw_headers) != heap->route.array_type) return;
  const __u64 count = v8_integer(v8_field(heap, heap->object, V8_ARRAY_LENGTH)) / 2ULL;
  const __u64 pairs = v8_field(heap, heap->object, V8_OBJECT_ELEMENTS) - 1 + V8_LIST_ITEMS;
  for (__u64 index = 0; index < MOST_HEADERS && index < count; ++index)
    read_header(search, pairs + index * 2 * sizeof(__u64));
}

SHARED void describe_stream(struct request_search* search) {
  __u64 headers = property_of(search, search->request.message, KEY_HEADERS_SYMBOL);
  if (headers == 0 && !search->has_rival_headers) headers = search->http2_headers;
  read_properties(search, headers);
  keep_text(search, REQUEST_METHOD, property(search, KEY_HTTP2_METHOD));
  keep_text(search, REQUEST_TARGET, property(search, KEY_HTTP2_PATH));
  keep_text(search, REQUEST_TRACEPARENT, property(search, KEY_TRACEPARENT));
  keep_text(search, REQUEST_ID, property(search, KEY_REQUEST_ID));
}

/// Copies the texts of the request that has been accepted.
SHARED_ONCE int describe_request(struct request_search* search) {
  if (!search || search->request.identity == 0 || search->has_rival_request) return 0;
  if (search->request.identity == search->request.message) {
    describe_message(search);
  } else {
    describe_stream(search);
  }
  for (__u32 index = 0; index < SEARCH_WRAPPERS && index < search->wrapper_count; ++index) {
    const struct search_wrapper* wrapper = &search->wrappers[index];
    if (wrapper->message != search->request.message) continue;
    keep_text(search, REQUEST_ROUTE,
              property_of(search, property_of(search, wrapper->route_context, KEY_CONFIG), KEY_URL));
    break;
  }
  if (search->has_rival_trace) search->found.request.texts[REQUEST_SPAN_TRACE_ID].length = 0;
  search->found.has_request = 1;
  return 1;
}

/// Queues what the object leads to. A field that is reassigned may hold the latest request, whoever is served
/// now, so only constant ones are followed.
SHARED_ONCE int visit_object(struct request_search* search, __u64 object) {
  if (!search || !read_properties(search, object)) return 0;
  const struct search_properties* own = &search->properties;
  if ((own->present & LEADING_KEYS) == 0) {
    if (!v8_is_dictionary(&own->map)) search_mark_irrelevant(search, own->map_address);
    return 0;
  }
  if (has_keys(search, KEY_BIT(RAW_HEADERS) | KEY_BIT(METHOD))) {
    consider_message(search);
  } else if (has_keys(search, KEY_BIT(PROTOCOL_SYMBOL) | KEY_BIT(STATE_SYMBOL))) {
    consider_stream(search);
  } else if (has_keys(search, KEY_BIT(HTTP2_PATH) | KEY_BIT(HTTP2_METHOD))) {
    consider_headers(search);
  } else {
    return 1;
  }
  return 0;
}

/// For an object that visit_object has not recognised.
SHARED_ONCE int visit_wrapper(struct request_search* search) {
  if (!search) return 0;
  struct search_properties* own = &search->properties;
  if (has_keys(search, KEY_BIT(FASTIFY_SYMBOL) | KEY_BIT(RAW))) {
    struct search_wrapper* wrapper = &search->wrappers[search->wrapper_count++ % SEARCH_WRAPPERS];
    wrapper->message = settled(search, property(search, KEY_RAW));
    wrapper->route_context = property(search, KEY_FASTIFY_SYMBOL);
    own->constant |= KEY_BIT(RAW);
  }
  if (has_keys(search, KEY_BIT(HEADER_BLOCK))) own->constant |= KEY_BIT(REQ);
  own->present &= own->constant | ~(KEY_BIT(REQ) | KEY_BIT(RAW) | KEY_BIT(REQUEST) | KEY_BIT(NEXT_RESPONSE));
  search_add(search, property(search, KEY_REQ), search->reach);
  search_add(search, property(search, KEY_RAW), search->reach);
  search_add(search, property(search, KEY_REQUEST), search->reach);
  search_add(search, property(search, KEY_NEXT_RESPONSE), search->reach);
  search_add(search, property(search, KEY_STREAM_SYMBOL), search->reach);
  // Its spans are read with the stores, since an eBPF program cannot nest calls any deeper here.
  if (has_keys(search, KEY_BIT(CURRENT_CONTEXT))) search_add_store(search, own->object);
  return 0;
}
