// Offsets in libuv's public structs, which its ABI fixes. They are the same from 1.44 to 1.52.
// The tests compare them with libuv's own header.
#pragma once

enum libuv_layout {
  LOOP_ACTIVE_HANDLES = 8,
  LOOP_HANDLE_QUEUE = 16,
  LOOP_ACTIVE_REQUESTS = 32,
  LOOP_INTERNAL_FIELDS = 40,
  LOOP_BACKEND_FD = 64,
  LOOP_PENDING_QUEUE = 72,
  LOOP_WATCHER_QUEUE = 88,  ///< the descriptors that the next poll adds to its set
  LOOP_FINISHED_JOBS = 120,
  /// A mutex comes next. Where the C library's is larger, so are the offsets after it.
  LOOP_MUTEX_SIZE = 40,
  LOOP_POOL_WAKEUP = 176,  ///< an async handle inside the loop, whose pointer back identifies a loop
  LOOP_CLOSING_HANDLES = 360,
  LOOP_PREPARE_HANDLES = 384,
  LOOP_CHECK_HANDLES = 400,
  LOOP_IDLE_HANDLES = 416,
  LOOP_ASYNC_HANDLES = 432,
  LOOP_EARLIEST_TIMER = 520,
  LOOP_TIMER_COUNT = 528,
  LOOP_TIME_MS = 544,
  LOOP_SIGNAL_PIPE = 552,
  LOOP_INOTIFY_FD = 840,
  LOOP_SIZE = 848,

  HANDLE_LOOP = 8,
  HANDLE_TYPE = 16,
  HANDLE_CLOSE_CALLBACK = 24,
  HANDLE_QUEUE_NODE = 32,
  HANDLE_NEXT_CLOSING = 80,
  HANDLE_FLAGS = 88,
  HANDLE_FLAGS_CLOSING_OR_CLOSED = 3,
  HANDLE_FLAGS_ACTIVE_AND_REFERENCED = 12,
  HANDLE_FLAGS_BOUND = 0x2000,  ///< accepted, or bound to an address by the program
  HANDLE_CALLBACK = 96,         ///< of a timer, idle, prepare, check, async or poll handle
  HANDLE_TYPE_ASYNC = 1,
  HANDLE_TYPE_CHECK = 2,
  HANDLE_TYPE_PIPE = 7,
  HANDLE_TYPE_TCP = 12,

  IDLE_QUEUE_NODE = 104,
  TIMER_HEAP_NODE = 104,
  TIMER_DUE_MS = 128,
  TIMER_REPEAT_MS = 136,
  STREAM_FD = 184,
  STREAM_CONNECTION_CALLBACK = 224,
  UDP_FD = 176,
  POLL_FD = 152,
  PROCESS_PID = 104,
  SIGNAL_NUMBER = 104,
  FS_EVENT_PATH = 96,
  FS_POLL_CONTEXT = 96,

  WATCHER_FD = 48,
  WATCHER_IN_POLL_HANDLE = 104,
  WATCHER_IN_UDP_HANDLE = 128,
  WATCHER_IN_STREAM = 136,

  REQUEST_TYPE = 8,
  REQUEST_LOOP = 64,  ///< in every pool request but a file's
  FS_OPERATION = 64,
  FS_LOOP = 72,
  WORK_CALLBACK = 72,

  /// The pool's item: where it lies in each request, and its own fields.
  ITEM_IN_WORK = 88,
  ITEM_IN_FS = 336,
  ITEM_IN_DNS = 72,
  ITEM_IN_RANDOM = 104,
  ITEM_WORK = 0,
  ITEM_DONE = 8,
  ITEM_LOOP = 16,
  ITEM_QUEUE_NODE = 24,
};

enum libuv_request_type {
  REQUEST_NONE = 0,
  REQUEST_FS = 6,
  REQUEST_WORK = 7,
  REQUEST_GETADDRINFO = 8,
  REQUEST_GETNAMEINFO = 9,
  REQUEST_RANDOM = 10,
};

/// Behind LOOP_INTERNAL_FIELDS, which is private. Version 1.45 put the counters before the times.
enum libuv_private_layout {
  FIELDS_FLAGS = 0,
  FIELDS_FLAG_IDLE_TIME = 1,
  FIELDS_ITERATIONS = 8,
  FIELDS_READY = 16,
  FIELDS_WAITING_SINCE = 136,
  FIELDS_WAITING_TOTAL = 144,
  FS_POLL_CONTEXT_PATH = 800,
};
