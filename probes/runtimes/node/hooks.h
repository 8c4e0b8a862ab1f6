// What is read from Node at the instant of a probe or a snapshot. languages.h says what each hook is for.
#pragma once

#include "probes/runtimes/libuv/layout.h"
#include "probes/runtimes/node/http/reach.h"
#include "probes/runtimes/node/tick_queue.h"
#include "probes/runtimes/records.h"
#include "probes/runtimes/snapshot.h"
#include "probes/runtimes/v8/frame.h"

/// The `language_data` of a loop_addresses.
struct __attribute__((may_alias)) node_addresses {
  __u64 open_handle;         ///< the rest holds only until Node closes this handle, as it shuts down
  __u64 native_entry_frame;  ///< V8's c_entry_fp: zero there while JavaScript itself runs
  __u64 state;               ///< V8's StateTag
  __u64 microtask;           ///< the one that is running
  struct tick_queue_route ticks;
  struct function_route functions;
  struct heap_route heap;
};

/// Around the uv_work_t inside node::ThreadPoolWork. They are private to Node, and the same from 18 to 26.
/// What they give is used only when the job's callback is that class's.
enum node_work_layout {
  NODE_WORK_VTABLE_BEFORE = 16,
  NODE_WORK_CATEGORY = 128,
  NODE_WORK_ADDON_FUNCTION = 152,
};

/// The places in a job_facts' `embedder`.
enum node_job_fact { NODE_JOB_VTABLE, NODE_JOB_CATEGORY, NODE_JOB_ADDON_FUNCTION };

SHARED const struct node_addresses* node_addresses_in(const struct loop_addresses* addresses) {
  return (const struct node_addresses*)addresses->language_data;
}

SHARED bool node_is_open(target_memory memory, __u64 handle) {
  __u32 fields[(HANDLE_FLAGS - HANDLE_TYPE) / sizeof(__u32) + 1];
  return target_read(memory, handle + HANDLE_TYPE, fields, sizeof fields) && fields[0] == HANDLE_TYPE_CHECK &&
         (fields[(HANDLE_FLAGS - HANDLE_TYPE) / sizeof(__u32)] & HANDLE_FLAGS_CLOSING_OR_CLOSED) == 0;
}

SHARED bool node_is_running(target_memory memory, const struct loop_addresses* addresses) {
  return node_is_open(memory, node_addresses_in(addresses)->open_handle);
}

/// By the first two values of V8's StateTag. In both, the thread is within V8 itself.
SHARED enum language_state node_state(target_memory memory, const struct node_addresses* node) {
  // The field has two bytes in some versions of V8, and four in others.
  __u16 tag = 0;
  if (node->state == 0 || !target_read(memory, node->state, &tag, sizeof tag) || tag > 1 ||
      !node_is_open(memory, node->open_handle))
    return STATE_UNKNOWN;
  return tag == 0 ? STATE_EXECUTING : STATE_COLLECTING;
}

/// V8 itself, which includes JavaScript and the collector, makes no long read or write.
SHARED bool node_is_clear_of_io(target_memory memory, const struct loop_addresses* addresses) {
  const struct node_addresses* node = node_addresses_in(addresses);
  return (node->native_entry_frame != 0 && target_word(memory, node->native_entry_frame) == 0) ||
         node_state(memory, node) != STATE_UNKNOWN;
}

SHARED void node_read_tick_depth(target_memory memory, const struct node_addresses* node,
                                 struct snapshot_head* head) {
  struct tick_queue_reading ticks = {0, 0, false, false};
  read_tick_queue(memory, &node->ticks, TICK_MAX_BUFFERS, &ticks);
  head->tick_depth = ticks.depth;
  head->has_tick_depth = ticks.has_depth;
}

SHARED bool node_begin_snapshot(target_memory memory, const struct loop_addresses* addresses,
                                struct snapshot_head* head) {
  const struct node_addresses* node = node_addresses_in(addresses);
  head->state = node_state(memory, node);
  // Native code that JavaScript has called may use the frame pointer for anything, so V8 notes where it left
  // off.
  const __u64 entry = target_word(memory, node->native_entry_frame);
  // That code may be the collector, half way through moving the tick queue's buffers.
  if (entry == 0 && node_is_open(memory, node->open_handle)) node_read_tick_depth(memory, node, head);
  if (!addresses->links_frames) return true;

  // The linked frames take over where the copy ends, so it need only hold the native frames before them.
  if (entry == 0) {
    head->stack_size =
        head->state == STATE_EXECUTING ? SNAPSHOT_STACK_UNDER_LANGUAGE : SNAPSHOT_STACK_UNDER_RUNTIME;
  } else if (entry - head->stack_start < SNAPSHOT_STACK - SNAPSHOT_PIECE) {
    head->stack_size = ((entry - head->stack_start) & ~(__u64)(SNAPSHOT_PIECE - 1)) + SNAPSHOT_PIECE;
  }
  head->innermost.frame_pointer = entry != 0 ? entry : head->registers.value[CPU_FRAME_POINTER];
  head->innermost.program_counter = entry != 0 ? 0 : head->registers.value[CPU_PROGRAM_COUNTER];
  if (head->innermost.frame_pointer >= head->registers.value[CPU_STACK_POINTER])
    measure_frames(memory, head, LINKED_BY_CPU);
  return true;
}

SHARED bool node_read_frame(target_memory memory, const struct loop_addresses* addresses,
                            struct linked_frame* linked, struct frame_cursor* caller) {
  struct v8_frame* frame = (struct v8_frame*)linked;
  if (!read_v8_frame(memory, &node_addresses_in(addresses)->functions, frame)) return false;
  caller->frame_pointer = frame->words.caller_frame;
  caller->program_counter = cpu_code_address(frame->words.return_address);
  return true;
}

/// Readies a search of this loop's heap.
SHARED void node_begin_search(target_memory memory, const struct node_addresses* node,
                              struct request_search* search, bool is_wanted) {
  search->heap.memory = memory;
  copy_bytes(&search->heap.route, &node->heap, sizeof node->heap);
  copy_bytes(&search->heap.functions, &node->functions, sizeof node->functions);
  begin_search(search, is_wanted);
}

SHARED bool node_read_task(target_memory memory, const struct loop_addresses* addresses,
                           const struct snapshot_head* head, void* scratch) {
  const struct node_addresses* node = node_addresses_in(addresses);
  if (node->heap.first_context_type == 0) return false;
  struct request_search* search = (struct request_search*)scratch;
  node_begin_search(memory, node, search, addresses->names_requests != 0);
  // The chain comes first, since a deep stack can fill the queue.
  follow_microtask(search, target_word(memory, node->microtask));
  if (!search->is_wanted) return true;
  add_stack(search, head);
  finish_search(search);
  return true;
}

SHARED void node_read_job(target_memory memory, struct job_facts* facts) {
  facts->embedder[NODE_JOB_VTABLE] = target_word(memory, facts->request - NODE_WORK_VTABLE_BEFORE);
  facts->embedder[NODE_JOB_CATEGORY] = target_word(memory, facts->request + NODE_WORK_CATEGORY);
  facts->embedder[NODE_JOB_ADDON_FUNCTION] = target_word(memory, facts->request + NODE_WORK_ADDON_FUNCTION);
}
