// What is read from a thread at one instant, while it cannot move. Names are found from it afterwards.
#pragma once

#include "probes/arch/cpu.h"
#include "probes/process/shared.h"
#include "probes/runtimes/site.h"

/// Where a runtime keeps what the probes read. Zero means that it has no such thing.
struct loop_addresses {
  __u64 pool_idle_threads;
  __u64 pool_queue;                  ///< a circular list
  __u64 pool_waiting;                ///< a count of queued jobs
  __u64 pool_slow_io;                ///< a count of running jobs
  __u64 queue_lengths[QUEUE_COUNT];  ///< 32-bit counts that the language keeps itself
  __u64 phase_word;                  ///< the runtime can tell the loop's phase from the word there
  __u32 language;                    ///< from the list in languages.h
  __u16 links_frames;                ///< whether snapshots hold the language's frames
  __u16 names_requests;              ///< whether they hold the request that is being served
  __u64 language_data[16];           ///< for that language's hooks
};

/// What the thread is doing, as its language has noted it.
enum language_state { STATE_UNKNOWN, STATE_EXECUTING, STATE_COLLECTING };

/// One frame in the chain of frame pointers, with what its language must read at once to name it later.
struct linked_frame {
  __u64 frame_pointer;
  __u64 program_counter;  ///< zero when unknown
  __u64 language_data[10];
};

enum snapshot_limits {
  /// A deeper chain of frames keeps this many at its inner end, and one to two strides at its outer end.
  SNAPSHOT_INNER_FRAMES = 128,
  SNAPSHOT_STRIDE = 64,
  SNAPSHOT_FRAMES = SNAPSHOT_INNER_FRAMES + 2 * SNAPSHOT_STRIDE,
  /// Enough to reach the end of the deepest stack that a language allows its main thread.
  SNAPSHOT_STRIDES = 320,

  /// The stack is copied in aligned pieces, so that each is either mapped or not.
  SNAPSHOT_PIECE = 1024,
  SNAPSHOT_STACK_UNDER_LANGUAGE = 2 * SNAPSHOT_PIECE,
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
/// frames, where a language has them, and a copy of the stack from which native frames are unwound.
struct snapshot_head {
  struct cpu_registers registers;
  __u32 tick_depth;
  bool has_tick_depth;
  __u8 state;  ///< a language_state
  __u64 phase_word;
  __u64 stack_start;
  __u32 stack_size;
  __u32 frame_count;
  struct frame_cursor innermost;
  /// Where the frames go on after the inner ones. Its depth is 0 if none are left out, and its frame pointer
  /// is 0 if all of the others are.
  struct frame_cursor outer;
  struct frame_cursor next;  ///< while the frames are being copied
};

/// For frames that lie on the stack, and are linked as the CPU's convention has it.
enum { LINKED_BY_CPU = 0 };

/// False at the end of the chain. For frames that lie elsewhere, `link` is where each points to its caller.
SHARED_ONCE int pass_frames(target_memory memory, struct frame_cursor* cursor, __u32 link) {
  if (!cursor) return 0;
  if (link != LINKED_BY_CPU) {
    cursor->program_counter = 0;
    for (int step = 0; step < SNAPSHOT_STRIDE && cursor->frame_pointer != 0; ++step) {
      ++cursor->depth;
      cursor->frame_pointer = target_word(memory, cursor->frame_pointer + link);
    }
    return cursor->frame_pointer != 0;
  }
  for (int step = 0; step < SNAPSHOT_STRIDE; ++step) {
    struct cpu_frame_record caller;
    if (!target_read(memory, cursor->frame_pointer, &caller, sizeof caller)) return 0;
    ++cursor->depth;
    if (caller.caller_frame <= cursor->frame_pointer) return 0;
    cursor->frame_pointer = caller.caller_frame;
    cursor->program_counter = cpu_code_address(caller.return_address);
  }
  return 1;
}

/// Walks the whole chain from `head->innermost`, which takes one read for each frame, and picks those to
/// keep.
SHARED_ONCE int measure_frames(target_memory memory, struct snapshot_head* head, __u32 link) {
  if (!head) return 0;
  struct frame_cursor cursor = head->innermost;
  struct frame_cursor last_stride = cursor;
  for (int stride = 0; stride < SNAPSHOT_STRIDES; ++stride) {
    head->outer = last_stride;
    last_stride = cursor;
    if (pass_frames(memory, &cursor, link)) continue;
    if (cursor.depth <= SNAPSHOT_FRAMES) head->outer.depth = 0;
    head->frame_count =
        cursor.depth - (head->outer.depth != 0 ? head->outer.depth - SNAPSHOT_INNER_FRAMES : 0);
    return 0;
  }
  head->outer.frame_pointer = 0;
  head->frame_count = SNAPSHOT_INNER_FRAMES;
  return 0;
}
