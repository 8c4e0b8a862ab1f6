// What is read from a thread at one instant, while it cannot move. Names are found from it afterwards.
#pragma once

#include "probes/arch/cpu.h"
#include "probes/libuv/layout.h"
#include "probes/node/tick_queue.h"
#include "probes/target/shared.h"
#include "probes/v8/frame.h"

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
};

SHARED bool addresses_hold(target_memory memory, const struct node_addresses* addresses) {
  return target_u32(memory, addresses->open_handle + HANDLE_TYPE) == HANDLE_TYPE_CHECK &&
         (target_u32(memory, addresses->open_handle + HANDLE_FLAGS) & HANDLE_FLAGS_CLOSING_OR_CLOSED) == 0;
}

SHARED bool is_collecting_garbage(target_memory memory, const struct node_addresses* addresses) {
  const __u16 collecting = 1;
  // The field has two bytes in some versions of V8, and four in others.
  return (__u16)target_u32(memory, addresses->state) == collecting && addresses_hold(memory, addresses);
}

enum snapshot_limits {
  SNAPSHOT_FRAMES = 128,
  SNAPSHOT_PAGE = 4096,
  SNAPSHOT_PAGES = 12,
};

struct snapshot {
  struct cpu_registers registers;
  struct tick_queue_reading ticks;
  __u32 frame_count;
  __u32 stack_size;
  bool is_collecting;
  __u64 stack_start;  ///< the page that holds the stack pointer
  /// The chain of frame pointers, where there is JavaScript. Native code need not keep one.
  struct linked_frame frames[SNAPSHOT_FRAMES];
  __u8 stack[SNAPSHOT_PAGES][SNAPSHOT_PAGE];
};

SHARED void copy_stack(target_memory memory, struct snapshot* out) {
  out->stack_start = out->registers.value[CPU_STACK_POINTER] & ~(__u64)(SNAPSHOT_PAGE - 1);
  for (__u32 page = 0; page < SNAPSHOT_PAGES; ++page) {
    if (!target_read(memory, out->stack_start + (__u64)page * SNAPSHOT_PAGE, out->stack[page], SNAPSHOT_PAGE))
      return;
    out->stack_size += SNAPSHOT_PAGE;
  }
}

SHARED void follow_frames(target_memory memory, const struct function_route* route, __u64 frame_pointer,
                          __u64 program_counter, struct snapshot* out) {
  __u64 floor = out->registers.value[CPU_STACK_POINTER];
  for (__u32 index = 0; index < SNAPSHOT_FRAMES && frame_pointer >= floor; ++index) {
    struct linked_frame* frame = &out->frames[index];
    frame->frame_pointer = frame_pointer;
    frame->program_counter = program_counter;
    if (!read_linked_frame(memory, route, frame)) return;
    out->frame_count = index + 1;
    floor = frame_pointer + 1;
    frame_pointer = frame->words.caller_frame;
    program_counter = frame->words.return_address;
  }
}

/// `out` arrives with its registers set.
SHARED void take_snapshot(target_memory memory, const struct loop_addresses* addresses,
                          struct snapshot* out) {
  __builtin_memset(&out->ticks, 0, sizeof out->ticks);
  out->frame_count = 0;
  out->stack_size = 0;
  out->is_collecting = is_collecting_garbage(memory, &addresses->node);
  copy_stack(memory, out);
  // Native code that JavaScript has called may use the frame pointer for anything, so V8 notes where it left
  // off.
  const __u64 entry = target_word(memory, addresses->node.native_entry_frame);
  if (addresses->functions.function_shared != 0) {
    follow_frames(memory, &addresses->functions, entry != 0 ? entry : out->registers.value[CPU_FRAME_POINTER],
                  entry != 0 ? 0 : out->registers.value[CPU_PROGRAM_COUNTER], out);
  }
  // That code may be the collector, half way through moving the tick queue's buffers.
  if (entry == 0 && addresses_hold(memory, &addresses->node)) {
    read_tick_queue(memory, &addresses->node.ticks, TICK_MAX_BUFFERS, &out->ticks);
  }
}
