// What a thread's stack does not show of the work that it is doing: who awaits it, and for which request.
// Those objects are short-lived, so they are read with the snapshot.
#pragma once

#include "probes/process/shared.h"

enum task_limits {
  TASK_AWAITING_FRAMES = 32,
  REQUEST_TEXT_BYTES = 192,
};

/// A suspended function, with what its language must read at once to name it later.
struct awaiting_frame {
  __u64 language_data[3];
};

/// As the target holds it, not yet checked or cut at a query.
struct request_text {
  __u64 length;  ///< of the whole, which may be more than was copied
  char bytes[REQUEST_TEXT_BYTES];
};

enum request_part {
  REQUEST_METHOD,
  REQUEST_TARGET,
  REQUEST_ROUTE,
  REQUEST_ROUTE_BASE,  ///< the start of the path that lies before the route, where a framework has one
  REQUEST_TRACEPARENT,
  REQUEST_SPAN_TRACE_ID,
  REQUEST_ID,
  REQUEST_PARTS,
};

struct request_facts {
  struct request_text texts[REQUEST_PARTS];
  __u64 language_data[2];
};

struct task_facts {
  __u32 awaiting_count;
  __u32 has_request;
  struct awaiting_frame awaiting[TASK_AWAITING_FRAMES];  ///< the nearest first
  struct request_facts request;
};

struct task_scratch_head {
  struct task_facts found;
  /// What was learnt of the heap under another value is forgotten. It differs between processes, and changes
  /// now and then.
  __u64 epoch;
};
