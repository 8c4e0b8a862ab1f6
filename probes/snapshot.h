// What is read from a thread at one instant, while it cannot move.
#pragma once

#include "probes/arch/cpu.h"
#include "probes/libuv/layout.h"
#include "probes/node/tick_queue.h"
#include "probes/target/shared.h"

/// Where a runtime keeps what the probes read. Zero means that it has no such thing.
struct loop_addresses {
  __u64 open_handle;  ///< the rest holds only until the runtime closes this handle, as it shuts down
  __u64 immediate_count;
  __u64 timer_count;
  __u64 microtask_count;
  __u64 native_entry_frame;  ///< V8's c_entry_fp: zero there while JavaScript itself runs
  struct tick_queue_route ticks;
};

SHARED bool addresses_hold(target_memory memory, const struct loop_addresses* addresses) {
  return target_u32(memory, addresses->open_handle + HANDLE_TYPE) == HANDLE_TYPE_CHECK &&
         (target_u32(memory, addresses->open_handle + HANDLE_FLAGS) & HANDLE_FLAGS_CLOSING_OR_CLOSED) == 0;
}

struct snapshot {
  struct cpu_registers registers;
  __u64 native_entry_frame;
  struct tick_queue_reading ticks;
};

/// `out` arrives with its registers set and the rest zero.
SHARED void take_snapshot(target_memory memory, const struct loop_addresses* addresses,
                          struct snapshot* out) {
  if (!addresses_hold(memory, addresses)) return;
  out->native_entry_frame = target_word(memory, addresses->native_entry_frame);
  // Native code may be the collector, half way through moving the buffers.
  if (out->native_entry_frame == 0) read_tick_queue(memory, &addresses->ticks, TICK_MAX_BUFFERS, &out->ticks);
}
