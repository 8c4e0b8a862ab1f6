// Reads Node's nextTick queue: a list of ring buffers in the JavaScript heap.
#pragma once

#include "probes/process/shared.h"

/// The collector moves objects, so each read starts from a handle, which it keeps up to date.
/// Offsets apply to tagged pointers.
struct tick_queue_route {
  __u64 handle;  ///< of the function that drains the queue; zero when unknown
  __u32 function_context;
  __u32 context_queue;
  __u32 queue_tail;  ///< the oldest buffer
  __u32 queue_head;
  __u32 buffer_bottom;
  __u32 buffer_top;
  __u32 buffer_next;
  __u32 unused;
};

enum tick_queue_limits {
  TICK_BUFFER_SLOTS = 2048,
  TICK_MAX_BUFFERS = 512,
};

struct tick_queue_reading {
  __u32 depth;
  __u32 position;  ///< of the next tick in its buffer: it moves only when a tick is taken
  bool has_position;
  bool has_depth;
};

/// A small integer is the upper half of its word. Anything else gives TICK_BUFFER_SLOTS or more.
SHARED __u64 tick_index(target_memory memory, __u64 address) {
  __u64 word = ~0ULL;
  if (!target_read(memory, address, &word, sizeof word)) return TICK_BUFFER_SLOTS;
  return word >> 32 | word << 32;
}

/// A running thread changes the list under the reader, so only the first buffer of one may be trusted.
SHARED void read_tick_queue(target_memory memory, const struct tick_queue_route* route, __u32 max_buffers,
                            struct tick_queue_reading* reading) {
  if (route->handle == 0) return;
  const __u64 context = target_word(memory, target_word(memory, route->handle) + route->function_context);
  const __u64 queue = target_word(memory, context + route->context_queue);
  const __u64 head = target_word(memory, queue + route->queue_head);
  __u64 buffer = target_word(memory, queue + route->queue_tail);
  for (__u32 count = 0; count < max_buffers; ++count) {
    const __u64 bottom = tick_index(memory, buffer + route->buffer_bottom);
    const __u64 top = tick_index(memory, buffer + route->buffer_top);
    if ((bottom | top) >= TICK_BUFFER_SLOTS) return;
    if (count == 0) {
      reading->position = bottom;
      reading->has_position = true;
      // Ticks that ran between the two reads would count as waiting.
      if (tick_index(memory, buffer + route->buffer_bottom) != bottom) return;
    }
    reading->depth += (top - bottom) % TICK_BUFFER_SLOTS;
    if (buffer == head) {
      reading->has_depth = true;
      return;
    }
    buffer = target_word(memory, buffer + route->buffer_next);
  }
  // The walk ran to its limit, so the queue is at least this deep.
  reading->has_depth = max_buffers == TICK_MAX_BUFFERS;
}
