// What a runtime's eBPF handlers may use. The backend that compiles them defines it.
#pragma once

#include "probes/runtimes/records.h"
#include "probes/runtimes/snapshot.h"

/// One hit of a probe. All of its records carry the same time.
struct hit {
  __u64 time_ns;
  __u32 pid;
  __u32 tid;
};

static __always_inline struct record head_of(const struct hit* hit, __u16 kind, __u16 code, __u64 value);
static __always_inline void send(const struct hit* hit, __u16 kind, __u16 code, __u64 value);
/// With the stack that submits it, if the pool is backed up.
static __always_inline void send_job(const struct hit* hit, struct job_record* record);

/// Of the thread that was hit. Null if it is not known to run a loop.
static __always_inline struct loop_state* loop_state_of(const struct hit* hit);
static __always_inline const struct loop_addresses* loop_addresses_of(const struct hit* hit);
/// Follows this loop on the thread from now on. Null if there is no room for it.
static __always_inline struct loop_state* adopt_loop(const struct hit* hit, const struct loop_state* fresh);
