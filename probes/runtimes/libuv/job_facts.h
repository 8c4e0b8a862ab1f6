// What must be read from a pool job, while it still exists, to name it.
#pragma once

#include "probes/process/shared.h"
#include "probes/runtimes/libuv/layout.h"
#include "probes/runtimes/records.h"

SHARED void set_work_facts(__u64 request, __u64 callback, struct job_facts* facts) {
  facts->request_type = REQUEST_WORK;
  facts->request = request;
  facts->callback = callback;
}

SHARED bool match_request(target_memory memory, __u64 request, __u32 type, __u64 loop,
                          struct job_facts* facts) {
  if (target_u32(memory, request + REQUEST_TYPE) != type) return false;
  if (target_word(memory, request + (type == REQUEST_FS ? FS_LOOP : REQUEST_LOOP)) != loop) return false;
  facts->request_type = type;
  facts->is_slow_io = type == REQUEST_GETADDRINFO || type == REQUEST_GETNAMEINFO;
  facts->request = request;
  return true;
}

/// An item does not say which request holds it, so each kind is tried. The one that reaches furthest back
/// comes last: a nearer guess lands inside the true request, a further one in a neighbour.
SHARED void read_job_facts(target_memory memory, __u64 item, __u64 loop, struct job_facts* facts) {
  if (match_request(memory, item - ITEM_IN_DNS, REQUEST_GETADDRINFO, loop, facts)) return;
  if (match_request(memory, item - ITEM_IN_DNS, REQUEST_GETNAMEINFO, loop, facts)) return;
  if (match_request(memory, item - ITEM_IN_WORK, REQUEST_WORK, loop, facts)) {
    set_work_facts(facts->request, target_word(memory, facts->request + WORK_CALLBACK), facts);
    return;
  }
  if (match_request(memory, item - ITEM_IN_RANDOM, REQUEST_RANDOM, loop, facts)) return;
  if (match_request(memory, item - ITEM_IN_FS, REQUEST_FS, loop, facts)) {
    facts->operation = (__u16)target_u32(memory, facts->request + FS_OPERATION);
  }
}
