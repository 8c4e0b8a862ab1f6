// What must be read from a pool job, while it still exists, to name it.
#pragma once

#include "probes/process/shared.h"
#include "probes/runtimes/libuv/layout.h"

/// Around the uv_work_t inside node::ThreadPoolWork. They are private to Node, and the same from 18 to 26.
/// What they give is used only when the job's callback is that class's.
enum node_work_layout {
  NODE_WORK_VTABLE_BEFORE = 16,
  NODE_WORK_CATEGORY = 128,
  NODE_WORK_ADDON_FUNCTION = 152,
};

struct job_facts {
  __u32 request_type;  ///< REQUEST_NONE when the item is no job
  __u32 fs_operation;
  __u64 request;
  __u64 callback;
  __u64 node_vtable;
  __u64 node_category;
  __u64 node_addon_function;
  __u64 literal_kind;  ///< from a runtime that names its jobs itself
};

SHARED void read_work_facts(target_memory memory, __u64 request, __u64 callback, struct job_facts* facts) {
  facts->request_type = REQUEST_WORK;
  facts->request = request;
  facts->callback = callback;
  facts->node_vtable = target_word(memory, request - NODE_WORK_VTABLE_BEFORE);
  facts->node_category = target_word(memory, request + NODE_WORK_CATEGORY);
  facts->node_addon_function = target_word(memory, request + NODE_WORK_ADDON_FUNCTION);
}

SHARED bool match_request(target_memory memory, __u64 request, __u32 type, __u64 loop,
                          struct job_facts* facts) {
  if (target_u32(memory, request + REQUEST_TYPE) != type) return false;
  if (target_word(memory, request + (type == REQUEST_FS ? FS_LOOP : REQUEST_LOOP)) != loop) return false;
  facts->request_type = type;
  facts->request = request;
  return true;
}

/// An item does not say which request holds it, so each kind is tried. The one that reaches furthest back
/// comes last: a nearer guess lands inside the true request, a further one in a neighbour.
SHARED void read_job_facts(target_memory memory, __u64 item, __u64 loop, struct job_facts* facts) {
  if (match_request(memory, item - ITEM_IN_DNS, REQUEST_GETADDRINFO, loop, facts)) return;
  if (match_request(memory, item - ITEM_IN_DNS, REQUEST_GETNAMEINFO, loop, facts)) return;
  if (match_request(memory, item - ITEM_IN_WORK, REQUEST_WORK, loop, facts)) {
    read_work_facts(memory, facts->request, target_word(memory, facts->request + WORK_CALLBACK), facts);
    return;
  }
  if (match_request(memory, item - ITEM_IN_RANDOM, REQUEST_RANDOM, loop, facts)) return;
  if (match_request(memory, item - ITEM_IN_FS, REQUEST_FS, loop, facts)) {
    facts->fs_operation = target_u32(memory, facts->request + FS_OPERATION);
  }
}
