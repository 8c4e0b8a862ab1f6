// What a probe reports to the tracer.
#pragma once

#include <stdbool.h>

#include "probes/arch/cpu.h"
#include "probes/runtimes/site.h"

enum record_kind {
  RECORD_LOOP_ADOPTED,  ///< value: the loop
  RECORD_PHASE,         ///< code: the phase
  RECORD_POLLED,        ///< value: how many descriptors were ready; above bit 32, the first one plus 1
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
  RECORD_JOB_ORIGIN,      ///< a snapshot_record
  RECORD_SNAPSHOT,        ///< a snapshot_record
  RECORD_TIMER_DUE,       ///< in place of RECORD_TIMER_FIRED; value: its deadline, on the process's own clock
  RECORD_ALARM,           ///< the thread of a loop that is left unread has run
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

/// What must be read from a pool job, while it still exists, to name it. Only its runtime can tell the
/// meaning.
struct job_facts {
  __u32 request_type;  ///< zero when the item is no job
  __u16 operation;
  __u16 is_slow_io;
  __u64 request;
  __u64 callback;
  __u64 literal_kind;  ///< from a runtime that names its jobs itself
  __u64 embedder[3];   ///< from the object around the request; the first tells kinds apart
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

/// The most stack between a loop's `run_frame` and its own wait. A poll has room for 1,024 events there, so
/// two of them take more.
enum { POLL_FRAME_LIMIT = CPU_EPOLL_EVENT_SIZE * 1024 * 7 / 4 };

/// One for each thread that runs a loop.
struct loop_state {
  __u64 loop;
  /// The stack pointer in the function that runs the loop. A callback may run another loop, further down the
  /// stack.
  __u64 run_frame;
  __u64 ready_events;  ///< where the poll that is under way puts them
  __u64 polls;
  __u64 ready;
  __u64 waiting_since_ns;
  __u64 waiting_total_ns;

  __u32 depths[QUEUE_COUNT];  ///< as last reported
  __s32 epoll_fd;
  __s32 last_ready_fd;
  __u8 phase;
  bool expects_timers;
  bool draining;
};
