// The list of languages whose state has to be read at the instant of a probe or a snapshot. Each has a header
// with one function for each below, which is compiled both into the eBPF programs and into the tracer.
#pragma once

#include "probes/runtimes/node/hooks.h"
#include "probes/runtimes/python/hooks.h"

#define FOR_EACH_LANGUAGE(ROW, ...) ROW(node, __VA_ARGS__) ROW(python, __VA_ARGS__)

#define LANGUAGE_ID(name, ...) LANGUAGE_##name,
enum language { LANGUAGE_NONE, FOR_EACH_LANGUAGE(LANGUAGE_ID, ) };

#define LANGUAGE_RETURN(name, hook, ...) \
  if (addresses->language == LANGUAGE_##name) return name##_##hook(memory, addresses, ##__VA_ARGS__);
#define LANGUAGE_CALL(name, hook, ...) name##_##hook(__VA_ARGS__);

/// Whether `queue_lengths` still point to its counts. They do not once it has begun to shut down.
SHARED bool language_is_running(target_memory memory, const struct loop_addresses* addresses) {
  FOR_EACH_LANGUAGE(LANGUAGE_RETURN, is_running)
  return false;
}

/// Whether the thread is sure not to be in a read or a write now.
SHARED bool language_is_clear_of_io(target_memory memory, const struct loop_addresses* addresses) {
  FOR_EACH_LANGUAGE(LANGUAGE_RETURN, is_clear_of_io)
  return false;
}

/// Sets the state, the depth of the tick queue, the frames to copy, and how much of the stack they leave.
SHARED bool language_begin_snapshot(target_memory memory, const struct loop_addresses* addresses,
                                    struct snapshot_head* head) {
  FOR_EACH_LANGUAGE(LANGUAGE_RETURN, begin_snapshot, head)
  return false;
}

/// `frame` arrives with its frame pointer set. `caller` gets the next frame's place.
SHARED bool language_read_frame(target_memory memory, const struct loop_addresses* addresses,
                                struct linked_frame* frame, struct frame_cursor* caller) {
  FOR_EACH_LANGUAGE(LANGUAGE_RETURN, read_frame, frame, caller)
  return false;
}

/// What a language needs while it reads a task, and may keep from one to the next. Each starts with `head`.
union task_scratch {
  struct task_scratch_head head;
  struct request_search node;
};

/// Fills in the scratch's `found`, which arrives empty.
SHARED bool language_read_task(target_memory memory, const struct loop_addresses* addresses,
                               const struct snapshot_head* head, union task_scratch* scratch) {
  FOR_EACH_LANGUAGE(LANGUAGE_RETURN, read_task, head, scratch)
  return false;
}

/// Fills in `embedder`. Any thread may submit a job, so each language is asked, and knows its own later.
SHARED void language_read_job(target_memory memory, struct job_facts* facts) {
  FOR_EACH_LANGUAGE(LANGUAGE_CALL, read_job, memory, facts)
}
