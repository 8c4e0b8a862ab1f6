// Takes a snapshot, in an eBPF program or in the tracer.
#pragma once

#include "probes/runtimes/languages.h"

/// `head` arrives with its registers set, and otherwise zero.
SHARED_ONCE int begin_snapshot(target_memory memory, const struct loop_addresses* addresses,
                               struct snapshot_head* head) {
  if (!addresses || !head) return 0;
  head->phase_word = target_word(memory, addresses->phase_word);
  head->stack_start = head->registers.value[CPU_STACK_POINTER] & ~(__u64)(SNAPSHOT_PIECE - 1);
  head->stack_size = SNAPSHOT_STACK;
  language_begin_snapshot(memory, addresses, head);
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

/// Global, so that what a language needs for it takes none of its caller's stack, of which the search for a
/// request leaves nothing to spare.
SHARED_ONCE int copy_frame(target_memory memory, const struct loop_addresses* addresses,
                           struct frame_cursor* cursor, struct linked_frame* frame) {
  if (!addresses || !cursor || !frame) return 0;
  frame->frame_pointer = cursor->frame_pointer;
  frame->program_counter = cursor->program_counter;
  return language_read_frame(memory, addresses, frame, cursor);
}

SHARED void copy_frames(target_memory memory, const struct loop_addresses* addresses,
                        struct snapshot_head* head, struct linked_frame* frames, __u32 room) {
  const __u32 wanted = head->frame_count;
  head->frame_count = 0;
  head->next = head->innermost;
  for (__u32 index = 0; index < room && index < wanted; ++index) {
    if (index == SNAPSHOT_INNER_FRAMES && head->outer.depth != 0) head->next = head->outer;
    if (!copy_frame(memory, addresses, &head->next, &frames[index])) return;
    head->frame_count = index + 1;
  }
}

/// Sets `scratch->head.found`, for the snapshot that begin_snapshot has begun.
SHARED void read_task(target_memory memory, const struct loop_addresses* addresses,
                      const struct snapshot_head* head, union task_scratch* scratch) {
  scratch->head.found.awaiting_count = scratch->head.found.has_request = 0;
  if (head->frame_count != 0) language_read_task(memory, addresses, head, scratch);
}
