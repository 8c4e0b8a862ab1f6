// What the eBPF programs' maps and rings hold, besides the probes' records.
#pragma once

#include "probes/runtimes/records.h"
#include "probes/runtimes/snapshot.h"
#include "probes/runtimes/task.h"

struct snapshot_draft {
  struct record head;    ///< value: the thread's CPU clock, for RECORD_SNAPSHOT
  struct job_facts job;  ///< that is being submitted, for RECORD_JOB_ORIGIN
  struct snapshot_head snapshot;
};

/// It is followed by room for `frame_room` linked frames, and then by the copy of the stack.
struct snapshot_record {
  struct snapshot_draft start;
  struct task_facts task;
  __u64 frame_room;
};

/// Where a thread's snapshots are begun, since one is too large for an eBPF program's stack.
struct snapshot_drafts {
  struct snapshot_draft on_clock;
  struct snapshot_draft on_probe;
};

enum capture_limits {
  MAX_LOOPS = 4096,
  EVENT_RING_BYTES = 8 << 20,
  SNAPSHOT_RING_BYTES = 4 << 20,
  WAKEUP_RING_BYTES = 64 << 10,
};
