// Follows a promise to the function that awaits it, by the rules of V8's own asynchronous stack traces.
#pragma once

#include "probes/runtimes/v8/objects.h"

/// V8 has no constants for these. Whatever is read through them is checked by its type.
enum v8_promise_layout {
  V8_PROMISE_REACTIONS = 24,
  V8_PROMISE_FLAGS = 32,
  V8_PROMISE_STATUS_MASK = 3,  ///< zero while it is pending
  V8_CAPABILITY_PROMISE = 8,
  V8_GENERATOR_REQUEST_PROMISE = 32,
  V8_GENERATOR_EXECUTING = -2,
  V8_TASK_CONTINUATION = 8,
};

/// A PromiseReaction, after its map and the embedder's data. A microtask that runs one has the same shape,
/// with the handler that it calls as `on_fulfilled`.
struct v8_reaction {
  __u64 next;
  __u64 on_rejected;
  __u64 on_fulfilled;
  __u64 result;  ///< the promise that the handlers settle, or its capability
};

/// An async function or generator, after the fields of any object.
struct v8_generator {
  __u64 function;
  __u64 context;
  __u64 receiver;
  __u64 bytecode_offset;
  __u64 resume_mode;
  __u64 state;
  __u64 registers;  ///< the parameters first
  __u64 result;     ///< a function's promise, or a generator's queue of requests
};

enum v8_awaiter_kind {
  V8_NO_AWAITER,
  V8_AWAITING_FUNCTION,
  V8_PROMISE_ALL,
  V8_PROMISE_ALL_SETTLED,
  V8_PROMISE_ANY,
};

/// An awaiting_frame, as V8 fills it in.
struct __attribute__((may_alias)) v8_awaiter {
  struct function_identity identity;
  __s32 bytecode_offset;
  __u32 kind;
};

/// What one reaction leads to.
struct v8_link {
  struct v8_reaction reaction;
  __u64 continuation;  ///< the embedder's data, where that comes first
  struct v8_awaiter awaiter;
  struct v8_generator generator;  ///< that of an awaiting function
  __u64 promise;                  ///< that will be settled in turn
  __u64 slots[3];                 ///< of the last handler's context
};

/// What one of V8's own handlers does.
enum v8_handler_kind { V8_OTHER_HANDLER, V8_RESUMES, V8_RESOLVES, V8_COLLECTS };

/// That of plain generators comes just before.
SHARED __u32 v8_generator_type(const struct v8_reader* reader) {
  return reader->route.async_function_type - 1U;
}

/// For the generator that was opened last. A plain one ends before its `result`.
SHARED bool v8_read_generator(const struct v8_reader* reader, struct v8_generator* generator) {
  const __u32 size = reader->map.type == v8_generator_type(reader)
                         ? __builtin_offsetof(struct v8_generator, result)
                         : sizeof *generator;
  return target_read(reader->memory, reader->object - 1 + 3 * sizeof(__u64), generator, size);
}

/// V8's own handlers keep their state in a context that declares no variables, and are told by what it holds.
/// For one of those, this sets the link's promise, and its generator if there is one.
SHARED_ONCE int v8_read_handler(struct v8_reader* reader, struct v8_link* link, __u64 handler) {
  if (!reader || !link || !v8_is_function_type(reader, v8_type_of(reader, handler))) return V8_OTHER_HANDLER;
  const __u64 context = v8_field(reader, reader->object, reader->route.function_context);
  if (!target_read(reader->memory, context - 1 + V8_LIST_ITEMS, link->slots, sizeof link->slots) ||
      v8_field(reader, link->slots[0], V8_SCOPE_LOCAL_COUNT) != 0)
    return V8_OTHER_HANDLER;
  // The first slot counts the promises that a combinator still waits for.
  if (!v8_is_object(link->slots[2])) {
    if (v8_type_of(reader, v8_item(reader, context, 3)) != reader->route.capability_type)
      return V8_OTHER_HANDLER;
    link->promise = reader->object;
    return V8_COLLECTS;
  }
  const int type = v8_type_of(reader, link->slots[2]);
  if (type == reader->route.promise_type) {
    link->promise = reader->object;
    return V8_RESOLVES;
  }
  if ((type != reader->route.async_function_type && type != reader->route.async_generator_type) ||
      !v8_read_generator(reader, &link->generator))
    return V8_OTHER_HANDLER;
  link->promise = type == reader->route.async_function_type
                      ? link->generator.result
                      : v8_field(reader, link->generator.result, V8_GENERATOR_REQUEST_PROMISE);
  return V8_RESUMES;
}

SHARED bool v8_begin_link(struct v8_reader* reader, struct v8_link* link) {
  link->awaiter.kind = V8_NO_AWAITER;
  if (!target_read(reader->memory, reader->object - 1 + sizeof(__u64) + reader->route.continuation_size,
                   &link->reaction, sizeof link->reaction))
    return false;
  link->continuation =
      reader->route.continuation_size != 0 ? v8_field(reader, reader->object, V8_TASK_CONTINUATION) : 0;
  link->promise = link->reaction.result;
  return true;
}

/// False unless `task` is a microtask that runs a promise's reaction.
SHARED_ONCE int v8_read_task(struct v8_reader* reader, struct v8_link* link, __u64 task) {
  if (!reader || !link) return 0;
  const int type = v8_type_of(reader, task);
  if ((type != reader->route.fulfill_task_type && type != reader->route.reject_task_type) ||
      !v8_begin_link(reader, link))
    return 0;
  if (v8_read_handler(reader, link, link->reaction.on_fulfilled) != V8_RESUMES) {
    link->promise = link->reaction.result;
    return 1;
  }
  link->awaiter.kind = V8_AWAITING_FUNCTION;
  if (v8_integer(link->generator.state) != V8_GENERATOR_EXECUTING) link->promise = 0;
  return 1;
}

/// False unless it is a reaction.
SHARED_ONCE int v8_read_reaction(struct v8_reader* reader, struct v8_link* link, __u64 reaction) {
  if (!reader || !link || v8_type_of(reader, reaction) != reader->route.reaction_type ||
      !v8_begin_link(reader, link))
    return 0;
  const int fulfilling = v8_read_handler(reader, link, link->reaction.on_fulfilled);
  if (fulfilling == V8_RESUMES) {
    link->awaiter.kind = V8_AWAITING_FUNCTION;
    link->awaiter.bytecode_offset = (__s32)v8_integer(link->generator.bytecode_offset);
    read_identity(reader->memory, &reader->functions,
                  target_word(reader->memory, link->generator.function + reader->functions.function_shared),
                  &link->awaiter.identity);
    return 1;
  }
  const __u64 promise = link->promise;
  if (v8_read_handler(reader, link, link->reaction.on_rejected) == V8_COLLECTS) {
    link->awaiter.kind = fulfilling == V8_COLLECTS ? V8_PROMISE_ALL_SETTLED : V8_PROMISE_ANY;
    return 1;
  }
  if (fulfilling == V8_COLLECTS) link->awaiter.kind = V8_PROMISE_ALL;
  link->promise = promise;
  return 1;
}

/// The newest reaction to a promise, or to a capability's. It is no object unless the promise is pending.
SHARED __u64 v8_reactions_to(struct v8_reader* reader, __u64 promise) {
  int type = v8_type_of(reader, promise);
  if (type == reader->route.capability_type)
    type = v8_type_of(reader, v8_field(reader, reader->object, V8_CAPABILITY_PROMISE));
  if (type != reader->route.promise_type ||
      (v8_integer(v8_field(reader, reader->object, V8_PROMISE_FLAGS)) & V8_PROMISE_STATUS_MASK) != 0)
    return 0;
  return v8_field(reader, reader->object, V8_PROMISE_REACTIONS);
}
