// The maps that the eBPF programs share, and how they send a record.
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "probes/backends/bpf/maps.h"
#include "probes/runtimes/probe.bpf.h"

// The kernel's types, cut to the fields in use. libbpf finds their offsets in the running kernel's BTF.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
  unsigned int inum;
};
struct pid_namespace {
  struct ns_common ns;
};
struct upid {
  int nr;
  struct pid_namespace* ns;
};
struct pid {
  unsigned int level;
  struct upid numbers[1];
};
struct task_struct {
  struct pid* thread_pid;
  struct task_struct* group_leader;
};
#pragma clang attribute pop

/// The inode of the tracer's PID namespace; zero in the host's.
const volatile __u32 tracer_pid_namespace = 0;

__u64 lost_records = 0;
__u64 lost_snapshots = 0;

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, EVENT_RING_BYTES);
} events SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, MAX_LOOPS);
  __type(key, __u32);
  __type(value, struct loop_state);
} loops SEC(".maps");

/// Only the tracer writes these, so it never races with a probe that updates a loop_state.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, MAX_LOOPS);
  __type(key, __u32);
  __type(value, struct loop_addresses);
} addresses SEC(".maps");

enum { MAX_PID_NAMESPACE_LEVEL = 32 };

static __always_inline __u32 id_in_tracer_namespace(struct task_struct* task) {
  struct pid* pid = BPF_CORE_READ(task, thread_pid);
  const __u32 deepest = BPF_CORE_READ(pid, level);
  const char* numbers = (const char*)__builtin_preserve_access_index(&pid->numbers);
  for (__u32 level = 1; level <= MAX_PID_NAMESPACE_LEVEL && level <= deepest; ++level) {
    const struct upid* number = (const struct upid*)(numbers + level * bpf_core_type_size(struct upid));
    if (BPF_CORE_READ(number, ns, ns.inum) == tracer_pid_namespace) return BPF_CORE_READ(number, nr);
  }
  return 0;
}

/// The process id above the thread id, as the tracer sees them. Global, so that it is verified once.
__noinline __u64 current_ids(void) {
  if (tracer_pid_namespace == 0) return bpf_get_current_pid_tgid();
  struct task_struct* task = bpf_get_current_task_btf();
  return (__u64)id_in_tracer_namespace(BPF_CORE_READ(task, group_leader)) << 32 |
         id_in_tracer_namespace(task);
}

static __always_inline struct hit this_hit(void) {
  const __u64 ids = current_ids();
  return (struct hit){.time_ns = bpf_ktime_get_ns(), .pid = ids >> 32, .tid = (__u32)ids};
}

static __always_inline struct record head_of(const struct hit* hit, __u16 kind, __u16 code, __u64 value) {
  return (struct record){hit->time_ns, hit->pid, hit->tid, value, (__u32)lost_records, kind, code};
}

/// Waking the tracer would cost the target more than the probe does, so the tracer polls.
static __always_inline void send_bytes(void* record, __u64 size) {
  if (bpf_ringbuf_output(&events, record, size, BPF_RB_NO_WAKEUP) != 0)
    __sync_fetch_and_add(&lost_records, 1);
}

static __always_inline void send(const struct hit* hit, __u16 kind, __u16 code, __u64 value) {
  struct record record = head_of(hit, kind, code, value);
  send_bytes(&record, sizeof record);
}

static __always_inline struct loop_state* loop_state_of(const struct hit* hit) {
  return bpf_map_lookup_elem(&loops, &hit->tid);
}

static __always_inline const struct loop_addresses* loop_addresses_of(const struct hit* hit) {
  return bpf_map_lookup_elem(&addresses, &hit->tid);
}

static __always_inline struct loop_state* adopt_loop(const struct hit* hit, const struct loop_state* fresh) {
  if (bpf_map_update_elem(&loops, &hit->tid, fresh, BPF_ANY) != 0) {
    __sync_fetch_and_add(&lost_records, 1);
    return NULL;
  }
  send(hit, RECORD_LOOP_ADOPTED, 0, fresh->loop);
  return loop_state_of(hit);
}
