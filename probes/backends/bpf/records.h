// What passes between the eBPF programs and the tracer.
#pragma once

#include "probes/runtimes/libuv/job_facts.h"
#include "probes/runtimes/site.h"
#include "probes/runtimes/snapshot.h"

enum record_kind {
  RECORD_LOOP_ADOPTED,  ///< value: the loop
  RECORD_PHASE,         ///< code: the phase
  RECORD_POLLED,        ///< value: how many descriptors were ready
  RECORD_TIMER_FIRED,   ///< value: nanoseconds late
  RECORD_QUEUE_DEPTH,   ///< code: the queue; value: its depth
  RECORD_WATCHER,       ///< code: the watcher's kind; value: its descriptor
  RECORD_CALLBACK,      ///< value: the function
  RECORD_DRAIN_BEGAN,   ///< code: the queue
  RECORD_DRAIN_ENDED,
  RECORD_JOB_SUBMITTED,  ///< a job_record; value: the item
  RECORD_JOB_STARTED,    ///< value: the item
  RECORD_JOB_FINISHED,
  RECORD_JOB_CALLBACK_BEGAN,  ///< value: the item
  RECORD_JOB_CALLBACK_ENDED,
  RECORD_CALLBACK_ENDED,
  RECORD_NAMED_CALLBACK,  ///< a marker_record: the line, the file and the function
  RECORD_NAMED_JOB,       ///< a marker_record: the job, whether it is slow I/O, and its kind
  RECORD_JOB_ORIGIN,      ///< a snapshot_record
  RECORD_SNAPSHOT,        ///< a snapshot_record
};

struct record {
  __u64 time_ns;
  __u32 pid;
  __u32 tid;
  __u64 value;
  __u32 lost_before;  ///< the running count of lost records, which places each gap in the stream
  __u16 kind;
  __u16 code;
};

struct job_record {
  struct record head;
  struct job_facts facts;
};

struct marker_record {
  struct record head;
  __u64 second;
  __u64 third;
};

/// It is followed by room for `frame_room` linked frames, and then by the copy of the stack.
struct snapshot_record {
  struct record head;    ///< value: the thread's CPU clock, for RECORD_SNAPSHOT
  struct job_facts job;  ///< that is being submitted, for RECORD_JOB_ORIGIN
  struct snapshot_head snapshot;
  __u64 frame_room;
};

/// Where a thread's snapshots are begun, since one is too large for an eBPF program's stack.
struct snapshot_drafts {
  struct snapshot_record on_clock;
  struct snapshot_record on_probe;
};

/// One for each thread that runs a loop.
struct loop_state {
  __u64 loop;
  /// The stack pointer in the loop's uv_run. A callback may run another loop, further down the stack.
  __u64 run_frame;
  __u64 polls;
  __u64 ready;
  __u64 waiting_since_ns;
  __u64 waiting_total_ns;

  __u32 depths[QUEUE_COUNT];  ///< as last reported
  __s32 epoll_fd;
  __s32 last_ready_fd;
  __u8 phase;
  bool reports_polls;  ///< otherwise polls are only counted
  bool draining;
};

enum capture_limits {
  MAX_LOOPS = 4096,
  EVENT_RING_BYTES = 8 << 20,
  SNAPSHOT_RING_BYTES = 4 << 20,
};
