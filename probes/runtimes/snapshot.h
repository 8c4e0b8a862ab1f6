// What is read from a thread at one instant, while it cannot move. Names are found from it afterwards.
#pragma once

#include "probes/arch/cpu.h"
#include "probes/process/shared.h"
#include "probes/runtimes/libuv/layout.h"
#include "probes/runtimes/node/tick_queue.h"
#include "probes/runtimes/v8/frame.h"

struct node_addresses {
  __u64 open_handle;  ///< the rest holds only until Node closes this handle, as it shuts down
  __u64 immediate_count;
  __u64 timer_count;
  __u64 microtask_count;
  __u64 native_entry_frame;  ///< V8's c_entry_fp: zero there while JavaScript itself runs
  __u64 state;               ///< V8's StateTag
  struct tick_queue_route ticks;
};

/// Where a runtime keeps what the probes read. Zero means that it has no such thing.
struct loop_addresses {
  __u64 pool_idle_threads;
  __u64 pool_queue;    ///< a list
  __u64 pool_waiting;  ///< a count of queued jobs
  __u64 pool_slow_io;  ///< a count of running jobs
  struct node_addresses node;
  struct function_route functions;
  __u64 phase_word;  ///< the runtime can tell the loop's phase from the word there
};

SHARED bool addresses_hold(target_memory memory, const struct node_addresses* addresses) {
  return target_u32(memory, addresses->open_handle + HANDLE_TYPE) == HANDLE_TYPE_CHECK &&
         (target_u32(memory, addresses->open_handle + HANDLE_FLAGS) & HANDLE_FLAGS_CLOSING_OR_CLOSED) == 0;
}

/// The first two values of V8's StateTag. In both, the thread is within V8 itself.
enum v8_state { V8_STATE_JAVASCRIPT, V8_STATE_COLLECTING, V8_STATE_OTHER };

SHARED enum v8_state v8_state_of(target_memory memory, const struct node_addresses* addresses) {
  // The field has two bytes in some versions of V8, and four in others.
  __u16 state = V8_STATE_OTHER;
  if (addresses->state == 0 || !target_read(memory, addresses->state, &state, sizeof state))
    return V8_STATE_OTHER;
  return state < V8_STATE_OTHER && addresses_hold(memory, addresses) ? (enum v8_state)state : V8_STATE_OTHER;
}

enum snapshot_limits {
  /// A deeper chain of frames keeps this many at its inner end, and one to two strides at its outer end.
  SNAPSHOT_INNER_FRAMES = 128,
  SNAPSHOT_STRIDE = 64,
  SNAPSHOT_FRAMES = SNAPSHOT_INNER_FRAMES + 2 * SNAPSHOT_STRIDE,
  /// Enough to reach the end of the deepest stack that V8 allows a main thread.
  SNAPSHOT_STRIDES = 320,

  /// The stack is copied in aligned pieces, so that each is either mapped or not.
  SNAPSHOT_PIECE = 1024,
  SNAPSHOT_STACK_UNDER_JAVASCRIPT = 2 * SNAPSHOT_PIECE,
  SNAPSHOT_STACK_UNDER_RUNTIME = 8 * SNAPSHOT_PIECE,
  SNAPSHOT_STACK = 48 * SNAPSHOT_PIECE,
};

/// A place in the chain of frame pointers.
struct frame_cursor {
  __u64 frame_pointer;
  __u64 program_counter;
  __u64 depth;  ///< how many frames lie within it
};

/// The fixed part of a snapshot. It is read first, since it says how much room the rest needs: the linked
/// frames, where there is JavaScript, and a copy of the stack from which native frames are unwound.
struct snapshot_head {
  struct cpu_registers registers;
  struct tick_queue_reading ticks;
  __u32 state;  ///< a v8_state
  __u64 phase_word;
  __u64 stack_start;
  __u32 stack_size;
  __u32 frame_count;
  struct frame_cursor innermost;
  /// Where the frames go on after the inner ones. Its depth is 0 if none are left out, and its frame pointer
  /// is 0 if all of the others are.
  struct frame_cursor outer;
};

/// False at the end of the chain.
SHARED_ONCE int pass_frames(target_memory memory, struct frame_cursor* cursor) {
  if (!cursor) return 0;
  for (int step = 0; step < SNAPSHOT_STRIDE; ++step) {
    __u64 caller[2];
    if (!target_read(memory, cursor->frame_pointer, caller, sizeof caller)) return 0;
    ++cursor->depth;
    if (caller[0] <= cursor->frame_pointer) return 0;
    cursor->frame_pointer = caller[0];
    cursor->program_counter = caller[1];
  }
  return 1;
}

/// Walks the whole chain from `head->innermost`, which takes one read for each frame, and picks those to
/// keep.
SHARED_ONCE int measure_frames(target_memory memory, struct snapshot_head* head) {
  if (!head) return 0;
  struct frame_cursor cursor = head->innermost;
  struct frame_cursor last_stride = cursor;
  for (int stride = 0; stride < SNAPSHOT_STRIDES; ++stride) {
    head->outer = last_stride;
    last_stride = cursor;
    if (pass_frames(memory, &cursor)) continue;
    if (cursor.depth <= SNAPSHOT_FRAMES) head->outer.depth = 0;
    head->frame_count =
        cursor.depth - (head->outer.depth != 0 ? head->outer.depth - SNAPSHOT_INNER_FRAMES : 0);
    return 0;
  }
  head->outer.frame_pointer = 0;
  head->frame_count = SNAPSHOT_INNER_FRAMES;
  return 0;
}

/// `head` arrives with its registers set, and otherwise zero.
SHARED_ONCE int begin_snapshot(target_memory memory, const struct loop_addresses* addresses,
                               struct snapshot_head* head) {
  if (!addresses || !head) return 0;
  const __u64 stack_pointer = head->registers.value[CPU_STACK_POINTER];
  head->state = v8_state_of(memory, &addresses->node);
  head->phase_word = target_word(memory, addresses->phase_word);
  head->stack_start = stack_pointer & ~(__u64)(SNAPSHOT_PIECE - 1);
  head->stack_size = SNAPSHOT_STACK;
  // Native code that JavaScript has called may use the frame pointer for anything, so V8 notes where it left
  // off.
  const __u64 entry = target_word(memory, addresses->node.native_entry_frame);
  // That code may be the collector, half way through moving the tick queue's buffers.
  if (entry == 0 && addresses_hold(memory, &addresses->node)) {
    read_tick_queue(memory, &addresses->node.ticks, TICK_MAX_BUFFERS, &head->ticks);
  }
  if (addresses->functions.function_shared == 0) return 0;

  // The linked frames take over where the copy ends, so it need only hold the native frames before them.
  if (entry == 0) {
    head->stack_size =
        head->state == V8_STATE_JAVASCRIPT ? SNAPSHOT_STACK_UNDER_JAVASCRIPT : SNAPSHOT_STACK_UNDER_RUNTIME;
  } else if (entry - head->stack_start < SNAPSHOT_STACK - SNAPSHOT_PIECE) {
    head->stack_size = ((entry - head->stack_start) & ~(__u64)(SNAPSHOT_PIECE - 1)) + SNAPSHOT_PIECE;
  }
  head->innermost.frame_pointer = entry != 0 ? entry : head->registers.value[CPU_FRAME_POINTER];
  head->innermost.program_counter = entry != 0 ? 0 : head->registers.value[CPU_PROGRAM_COUNTER];
  if (head->innermost.frame_pointer >= stack_pointer) measure_frames(memory, head);
  return 0;
}

/// Both lower the count in `head` to what they could read. `room` is a constant, for the verifier.
SHARED void copy_stack(target_memory memory, struct snapshot_head* head, __u8* stack, __u32 room) {
  const __u32 wanted = head->stack_size;
  head->stack_size = 0;
  for (__u32 offset = 0; offset < room && offset < wanted; offset += SNAPSHOT_PIECE) {
    if (!target_read(memory, head->stack_start + offset, stack + offset, SNAPSHOT_PIECE)) return;
    head->stack_size += SNAPSHOT_PIECE;
  }
}

SHARED void copy_frames(target_memory memory, const struct function_route* route, struct snapshot_head* head,
                        struct linked_frame* frames, __u32 room) {
  const __u32 wanted = head->frame_count;
  head->frame_count = 0;
  struct frame_cursor cursor = head->innermost;
  for (__u32 index = 0; index < room && index < wanted; ++index) {
    if (index == SNAPSHOT_INNER_FRAMES && head->outer.depth != 0) cursor = head->outer;
    struct linked_frame* frame = &frames[index];
    frame->frame_pointer = cursor.frame_pointer;
    frame->program_counter = cursor.program_counter;
    if (!read_linked_frame(memory, route, frame)) return;
    head->frame_count = index + 1;
    cursor.frame_pointer = frame->words.caller_frame;
    cursor.program_counter = frame->words.return_address;
  }
}
