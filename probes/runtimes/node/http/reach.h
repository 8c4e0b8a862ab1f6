// Searches what the running code can reach for the request that it serves: the arguments and variables of
// each frame and of each function that awaits it, and the closures among those.
#pragma once

#include "probes/runtimes/node/http/stores.h"
#include "probes/runtimes/snapshot.h"

enum reach_limits {
  /// A CommonJS module has many variables, and none of the constant ones holds a request. Only its size tells
  /// its context from that of a function with none around it.
  MOST_OUTERMOST_LOCALS = 12,
  MOST_ARGUMENTS = 64,  ///< past this, a frame is taken for native code's
  MOST_LINKS = 3 * TASK_AWAITING_FRAMES,
  V8_MAYBE_ASSIGNED_BIT = 32 + 5,  ///< in the word that describes a local
};

/// A variable that may be reassigned can hold the latest request, whoever is served now, so it is left out.
/// The exception is a generator, which TypeScript's `__awaiter` keeps in such a variable.
SHARED_ONCE int add_local(struct request_search* search, __u64 value, __u64 details) {
  if (search &&
      ((details >> V8_MAYBE_ASSIGNED_BIT & 1) == 0 ||
       (v8_locate(&search->heap, value) && !search_is_irrelevant(search, search->heap.map_address) &&
        v8_open(&search->heap, value) == v8_generator_type(&search->heap))))
    search_add(search, value, search->reach);
  return 0;
}

SHARED_ONCE int visit_context(struct request_search* search, __u64 context) {
  if (!search) return 0;
  struct v8_reader* heap = &search->heap;
  const __u64 scope = v8_item(heap, context, 0);
  const __u64 count = v8_integer(v8_field(heap, scope, V8_SCOPE_LOCAL_COUNT));
  // A promise's `resolve` has only its promise there. Code that holds it works for whoever awaits that.
  if (count == 0) search_add(search, v8_reactions_to(heap, v8_item(heap, context, 2)), REACH_OF_CODE);
  const __u32 outer_type = v8_type_of(heap, v8_item(heap, context, 1));
  const bool is_outermost = !is_searched_context(heap, outer_type) &&
                            outer_type - heap->route.first_context_type != V8_MODULE_CONTEXT;
  if (is_outermost && count > MOST_OUTERMOST_LOCALS) {
    search_mark_irrelevant(search, context);
    return 0;
  }
  search_add(search, heap->object, search->reach);
  const __u64 locals = context - 1 + V8_LIST_ITEMS + 2 * sizeof(__u64);
  const __u64 details = scope - 1 + heap->route.scope_variables + count * sizeof(__u64);
  if (count >= V8_LOCALS_IN_TABLE || !search_read_words(search, locals, search->words, count) ||
      !search_read_words(search, details, search->details, count))
    return 0;
  for (__u64 index = 0; index < SEARCH_WORDS && index < count; ++index)
    add_local(search, search->words[index], search->details[index]);
  return 0;
}

/// Queues the arguments and the variables of the last generator that was read.
SHARED void add_generator(struct request_search* search) {
  const struct v8_reader* heap = &search->heap;
  const struct v8_generator* generator = &search->link.generator;
  const __u64 shared = target_word(heap->memory, generator->function + heap->functions.function_shared);
  // The count includes the receiver. Other registers are left out: they may hold what is no longer in use.
  const __u16 parameters = (__u16)v8_field(heap, shared, heap->route.shared_parameter_count) - 1;
  search_add_words(search, generator->registers - 1 + V8_LIST_ITEMS, parameters, REACH_OF_CODE);
  search_add(search, generator->receiver, REACH_OF_CODE);
  search_add(search, generator->context, REACH_OF_CODE);
}

/// Queues what the function or the handlers of the last link can reach.
SHARED_ONCE int add_link(struct request_search* search) {
  if (!search || !search->is_wanted) return 0;
  const struct v8_link* link = &search->link;
  struct search_resumption* resumption =
      &search->resumptions[search->resumption_count++ % SEARCH_RESUMPTIONS];
  resumption->continuation = link->continuation;
  resumption->promise = link->reaction.result;
  if (link->awaiter.kind == V8_AWAITING_FUNCTION) add_generator(search);
  if (link->awaiter.kind != V8_NO_AWAITER) return 0;
  search_add(search, link->reaction.on_fulfilled, REACH_OF_CODE);
  search_add(search, link->reaction.on_rejected, REACH_OF_CODE);
  return 0;
}

/// For a reaction beyond a promise that has several. Each is followed, and none gives a frame.
SHARED void visit_reaction(struct request_search* search, __u64 reaction) {
  if (!v8_read_reaction(&search->heap, &search->link, reaction)) return;
  add_link(search);
  search_add(search, search->link.reaction.next, REACH_OF_CODE);
  search_add(search, v8_reactions_to(&search->heap, search->link.promise), REACH_OF_CODE);
}

SHARED void visit_bound_function(struct request_search* search, __u64 function) {
  const struct v8_reader* heap = &search->heap;
  const __u64 arguments = v8_field(heap, function, V8_BOUND_FUNCTION_FIELDS + 2 * sizeof(__u64));
  search_add_words(search, function - 1 + V8_BOUND_FUNCTION_FIELDS, 2, search->reach - 1);
  search_add_words(search, arguments - 1 + V8_LIST_ITEMS,
                   v8_integer(v8_field(heap, arguments, V8_LIST_LENGTH)), search->reach - 1);
}

/// Visits one place in the queue. False once there is nothing more to learn.
SHARED_ONCE int visit_queued(struct request_search* search, __u64 place) {
  if (!search || place >= search->queued || search->has_rival_request) return 0;
  struct v8_reader* heap = &search->heap;
  const __u64 value = search->queue[place % SEARCH_QUEUE];
  search->reach = search->reaches[place % SEARCH_QUEUE];
  const int type = v8_type_of(heap, value);
  if (type == V8_PLAIN_OBJECT_TYPE) {
    if (!visit_object(search, value)) return 1;
    visit_wrapper(search);
    add_stores(search, property(search, KEY_STORES_SYMBOL));
  } else if (is_searched_context(heap, type)) {
    visit_context(search, value);
  } else if (type == heap->route.reaction_type) {
    visit_reaction(search, value);
  } else if ((__u32)type == v8_generator_type(heap)) {
    if (v8_read_generator(heap, &search->link.generator)) add_generator(search);
  } else if (type == heap->route.bound_function_type) {
    visit_bound_function(search, value);
  } else if (v8_is_function_type(heap, type)) {
    search_add(search, v8_field(heap, value, heap->route.function_context), search->reach - 1);
  }
  return 1;
}

/// Takes one step along the chain of promises, and returns false at its end. As in V8's own stack traces, the
/// frames end at a promise with several reactions.
SHARED_ONCE int follow_promise(struct request_search* search) {
  if (!search) return 0;
  struct v8_link* link = &search->link;
  const __u64 reaction = v8_reactions_to(&search->heap, link->promise);
  if (!v8_read_reaction(&search->heap, link, reaction)) return 0;
  if (v8_is_object(link->reaction.next)) {
    search_add(search, reaction, REACH_OF_CODE);
    return 0;
  }
  add_link(search);
  const __u32 count = search->found.awaiting_count;
  if (link->awaiter.kind == V8_NO_AWAITER || count >= TASK_AWAITING_FRAMES) return 1;
  *(struct v8_awaiter*)&search->found.awaiting[count] = link->awaiter;
  search->found.awaiting_count = count + 1;
  return 1;
}

SHARED_ONCE int follow_microtask(struct request_search* search, __u64 task) {
  if (!search || !v8_is_object(task)) return 0;
  struct v8_reader* heap = &search->heap;
  // AsyncLocalStorage keeps its stores here from Node 24 on, and before that on the reaction's promise.
  if (search->is_wanted && heap->route.continuation_size != 0)
    add_stores(search, v8_field(heap, task, V8_TASK_CONTINUATION));
  if (!v8_read_task(heap, &search->link, task)) return 0;
  add_link(search);
  if (search->is_wanted) read_properties(search, search->link.reaction.result);
  for (int step = 0; step < MOST_LINKS && follow_promise(search); ++step) {
  }
  return 0;
}

/// Queues a JavaScript frame's arguments and context, and returns its caller's frame pointer, or zero. Its
/// other slots are left out: optimised code keeps values there that are no longer in use.
SHARED_ONCE __u64 add_frame(struct request_search* search, __u64 frame_pointer, __u64 stack_pointer) {
  if (!search) return 0;
  struct v8_reader* heap = &search->heap;
  const struct frame_words* frame = (const struct frame_words*)search->details;
  const __u64 lowest = frame_pointer - __builtin_offsetof(struct frame_words, caller_frame);
  if (!target_read(heap->memory, lowest, search->details, sizeof *frame)) return 0;
  const bool is_complete = lowest + __builtin_offsetof(struct frame_words, argument_count) >= stack_pointer;
  if (is_complete && (frame->function & frame->context & 1) != 0 && frame->argument_count <= MOST_ARGUMENTS &&
      v8_is_function_type(heap, v8_type_of(heap, frame->function))) {
    search_add_words(search, lowest + sizeof *frame, frame->argument_count, REACH_OF_CODE);
    search_add(search, frame->context, REACH_OF_CODE);
  }
  return frame->caller_frame > frame_pointer ? frame->caller_frame : 0;
}

/// Returns where the frames go on, or zero.
SHARED_ONCE __u64 add_frames(struct request_search* search, __u64 frame_pointer, __u64 stack_pointer) {
  for (int index = 0; index < SNAPSHOT_INNER_FRAMES && frame_pointer != 0; ++index)
    frame_pointer = add_frame(search, frame_pointer, stack_pointer);
  return frame_pointer;
}

/// The same frames as the snapshot keeps.
SHARED void add_stack(struct request_search* search, const struct snapshot_head* head) {
  const __u64 stack_pointer = head->registers.value[CPU_STACK_POINTER];
  const bool is_cut = head->outer.depth != 0;
  // The outer end of a deep stack is likelier to hold the request, so it comes before the queue is full.
  if (is_cut) add_frames(search, head->outer.frame_pointer, stack_pointer);
  const __u64 rest = add_frames(search, head->innermost.frame_pointer, stack_pointer);
  if (!is_cut) add_frames(search, rest, stack_pointer);
}

SHARED void empty_queue(struct request_search* search) {
  search->round += 1ULL << 48;
  search->queued = 0;
}

/// `heap` must have its memory and its routes.
SHARED void begin_search(struct request_search* search, bool is_wanted) {
  search->is_wanted = is_wanted;
  empty_queue(search);
  search->request.identity = search->http2_headers = 0;
  search->wrapper_count = search->store_count = search->resumption_count = 0;
  search->has_rival_request = search->has_rival_headers = search->has_rival_trace = false;
  for (int part = 0; part < REQUEST_PARTS; ++part) search->found.request.texts[part].length = 0;
  search->found.request.language_data[EXPRESS_ROUTE] = 0;
}

SHARED void visit_queue(struct request_search* search) {
  for (__u64 place = 0; place < SEARCH_QUEUE && visit_queued(search, place); ++place) {
  }
}

/// Visits all that has been queued, and what that leads to.
SHARED void finish_search(struct request_search* search) {
  visit_queue(search);
  if (search->request.identity == 0 && search->store_count != 0) {
    empty_queue(search);
    for (__u32 index = 0; index < SEARCH_STORES && index < search->store_count; ++index)
      add_closures_of_next(search, search->stores[index]);
    visit_queue(search);
  }
  if (search->request.identity == 0) return;
  read_trace(search);
  describe_request(search);
}
