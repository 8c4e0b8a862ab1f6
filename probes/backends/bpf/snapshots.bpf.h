// Takes snapshots: on a loop's CPU clock, and where a job is submitted to a pool that is backed up.
#pragma once

#include "probes/backends/bpf/common.bpf.h"
#include "probes/runtimes/take_snapshot.h"

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, SNAPSHOT_RING_BYTES);
} snapshots SEC(".maps");

/// By thread, and not by CPU, since a probe can be preempted. The tracer adds and removes them.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, MAX_LOOPS);
  __type(key, __u32);
  __type(value, struct snapshot_drafts);
} drafts SEC(".maps");

struct cpu_scratch {
  __u64 users;  ///< more than one if a probe has been preempted here
  union task_scratch task;
};

/// Too large to have for each thread. The first is for the clock, and the second for probes.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 2);
  __type(key, __u32);
  __type(value, struct cpu_scratch);
} scratches SEC(".maps");

/// Global, so that it is verified once.
__noinline int copy_task(const struct loop_addresses* known, struct snapshot_record* record) {
  if (!known || !record) return 0;
  record->task.awaiting_count = record->task.has_request = 0;
  const struct record* head = &record->start.head;
  const __u32 key = head->kind == RECORD_SNAPSHOT ? 0 : 1;
  struct cpu_scratch* scratch = bpf_map_lookup_elem(&scratches, &key);
  if (!scratch) return 0;
  __sync_fetch_and_add(&scratch->users, 1);
  if (*(volatile __u64*)&scratch->users == 1) {
    const int about_a_second = 30;
    scratch->task.head.epoch = (__u64)head->pid << 40 ^ head->time_ns >> about_a_second << 1;
    read_task(THIS_PROCESS, known, &record->start.snapshot, &scratch->task);
    copy_bytes(&record->task, &scratch->task.head.found, sizeof record->task);
  }
  __sync_fetch_and_add(&scratch->users, -1);
  return 0;
}

enum origin_limits {
  ORIGIN_SLOT_BITS = 12,
  NS_BETWEEN_ORIGINS = 50000000,
  /// A burst's jobs may come from several places, so one in a few of them is taken, until this many have
  /// been.
  ORIGINS_IN_BURST = 16,
  JOBS_PER_ORIGIN_IN_BURST = 3,
};

/// When the origins sent so far would have been due at the steady rate, by a hash of the thread and the job's
/// kind.
__u64 origins_paid_ns[1 << ORIGIN_SLOT_BITS] = {};

/// False if the snapshot needs more room than this. The ring takes only sizes that are constants.
static __always_inline bool send_if_it_fits(const struct snapshot_draft* start,
                                            const struct loop_addresses* known, __u32 frame_room,
                                            __u32 stack_room) {
  if (start->snapshot.frame_count > frame_room || start->snapshot.stack_size > stack_room) return false;
  struct snapshot_record* record = bpf_ringbuf_reserve(
      &snapshots, sizeof *record + frame_room * sizeof(struct linked_frame) + stack_room, 0);
  if (!record) {
    __sync_fetch_and_add(&lost_snapshots, 1);
    return true;
  }
  copy_bytes(&record->start, start, sizeof *start);
  record->frame_room = frame_room;
  struct linked_frame* frames = (struct linked_frame*)(record + 1);
  copy_stack(THIS_PROCESS, &record->start.snapshot, (__u8*)(frames + frame_room), stack_room);
  copy_frames(THIS_PROCESS, known, &record->start.snapshot, frames, frame_room);
  copy_task(known, record);
  // Waking the tracer would cost it more than the snapshot does, and it comes by within an interval.
  const bool is_filling = bpf_ringbuf_query(&snapshots, BPF_RB_AVAIL_DATA) > SNAPSHOT_RING_BYTES / 8;
  bpf_ringbuf_submit(record, is_filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
  return true;
}

/// Global, so that it is verified once.
__noinline int send_snapshot(const struct record* head, const struct job_facts* job) {
  if (!head || !job) return 0;
  const __u32 tid = head->tid;
  const struct loop_addresses* known = bpf_map_lookup_elem(&addresses, &tid);
  // The clock can interrupt a probe, so each has a draft of its own.
  struct snapshot_drafts* own = bpf_map_lookup_elem(&drafts, &tid);
  if (!known || !own) return 0;
  struct snapshot_draft* draft = head->kind == RECORD_SNAPSHOT ? &own->on_clock : &own->on_probe;
  draft->head = *head;
  draft->job = *job;
  __builtin_memset(&draft->snapshot, 0, sizeof draft->snapshot);
  // The thread's own registers, even if the clock interrupted it inside the kernel.
  bpf_probe_read_kernel(&draft->snapshot.registers, sizeof draft->snapshot.registers,
                        (const void*)bpf_task_pt_regs(bpf_get_current_task_btf()));
  begin_snapshot(THIS_PROCESS, known, &draft->snapshot);
  // 9, 23 and 75 KB. Only what is copied is written to.
  if (!send_if_it_fits(draft, known, 48, SNAPSHOT_STACK_UNDER_LANGUAGE) &&
      !send_if_it_fits(draft, known, SNAPSHOT_INNER_FRAMES, SNAPSHOT_STACK_UNDER_RUNTIME))
    send_if_it_fits(draft, known, SNAPSHOT_FRAMES, SNAPSHOT_STACK);
  return 0;
}

/// Whether the job will have to wait, or takes the last thread that others could have had.
static __always_inline bool meets_full_pool(const struct loop_addresses* known, const struct job_facts* job) {
  if (known->pool_waiting != 0) return target_u32(THIS_PROCESS, known->pool_waiting) != 0;
  if (known->pool_queue == 0) return false;
  if (job->is_slow_io && target_u32(THIS_PROCESS, known->pool_slow_io) != 0) return true;
  return target_u32(THIS_PROCESS, known->pool_idle_threads) <= 1 ||
         target_word(THIS_PROCESS, known->pool_queue) != known->pool_queue;
}

static __always_inline void send_origin(const struct hit* hit, const struct job_facts* job) {
  const __u64 kind =
      job->callback + job->embedder[0] + job->literal_kind + (job->operation << 4) + job->request_type;
  __u64* paid = &origins_paid_ns[hash_slot(kind + ((__u64)hit->tid << 32), ORIGIN_SLOT_BITS)];
  const __u64 owed = *paid > hit->time_ns ? *paid - hit->time_ns : 0;
  if (owed > (__u64)ORIGINS_IN_BURST * NS_BETWEEN_ORIGINS ||
      (owed != 0 && bpf_get_prandom_u32() % JOBS_PER_ORIGIN_IN_BURST != 0))
    return;
  const struct loop_addresses* known = loop_addresses_of(hit);
  if (!known || !meets_full_pool(known, job)) return;
  *paid = hit->time_ns + owed + NS_BETWEEN_ORIGINS;
  const struct record head = head_of(hit, RECORD_JOB_ORIGIN, 0, 0);
  send_snapshot(&head, job);
}

static __always_inline void send_job(const struct hit* hit, struct job_record* record) {
  send_bytes(record, sizeof *record);
  send_origin(hit, &record->facts);
}
