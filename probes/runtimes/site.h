// What a probed instruction means. It reaches the eBPF program as the probe's cookie.
#pragma once

#include <linux/types.h>

enum site_kind {
  SITE_RUN_ENTERED,    ///< argument 1 is the loop
  SITE_RUN_RETURNING,  ///< an ordinary probe on the instruction: nothing on the stack is changed
  SITE_PHASE_CALLED,   ///< argument 1 is the loop
  SITE_PHASE_RETURNED,
  SITE_WATCHER_CALLED,  ///< `code` is the watcher_kind
  SITE_HANDLE_CALLED,   ///< argument 1 is the handle; `code` is the offset of its callback
  SITE_DRAIN_BEGAN,     ///< `code` is the queue
  SITE_DRAIN_ENDED,
  SITE_MARKER,         ///< a USDT probe; `code` is the kind of record, which carries its arguments
  SITE_JOB_SUBMITTED,  ///< argument 1 is the loop, argument 2 the pool's item
  SITE_WORK_QUEUED,    ///< uv_queue_work's arguments
  SITE_JOB_STARTED,    ///< argument 1 is the item
  SITE_JOB_FINISHED,
  SITE_JOB_CALLBACK_BEGAN,  ///< argument 1 is the item
  SITE_JOB_CALLBACK_ENDED,
  SITE_TIMER_TAKEN,    ///< argument 1 is a timer that is due
  SITE_HANDLES_TAKEN,  ///< argument 1 is the loop, whose phase `code` has handles to run
  SITE_WAIT_BEGAN,     ///< the loop notes the time as it goes to sleep
  SITE_WAIT_ENDED,
  SITE_EPOLL_CALLED,  ///< epoll_wait's arguments
  SITE_EPOLL_RETURNED,
};

enum site_flag {
  /// Trace only loops that measure their idle time. A runtime's helper loops do not.
  SITE_METERED_LOOPS_ONLY = 1,
  /// The list of closing handles has already moved from the loop to the register `holder`.
  SITE_HOLDS_CLOSING = 2,
  /// Only a pending phase that has work comes by, whichever phase was the last to be seen.
  SITE_HAS_PENDING_WORK = 4,
  /// A timers phase comes just after this entry, or just before this return, and passes no probe if it is
  /// empty.
  SITE_BESIDE_TIMERS = 8,
};

struct site {
  __u8 kind;
  __u8 code;  ///< at a phase's call or return, the phase
  __u8 flags;
  __u8 holder;
  __u8 loop_padding;  ///< to add to the offsets of the loop's later fields
  __u8 unused[3];
};

/// trace::Phase, and as much of trace::Queue as probes read, for C.
enum phase_code {
  PHASE_STARTUP,
  PHASE_TIMERS,
  PHASE_PENDING,
  PHASE_IDLE,
  PHASE_PREPARE,
  PHASE_POLL,
  PHASE_POLL_WAIT,
  PHASE_CHECK,
  PHASE_CLOSE,
  PHASE_OUTSIDE,
  PHASE_UNKNOWN,
};

enum queue_code {
  QUEUE_NEXT_TICK,
  QUEUE_MICROTASK,
  QUEUE_IMMEDIATE,
  QUEUE_TIMERS,
  QUEUE_PENDING,
  QUEUE_CLOSING,
  QUEUE_ACTIVE_REQUESTS,
  QUEUE_COUNT,
};
