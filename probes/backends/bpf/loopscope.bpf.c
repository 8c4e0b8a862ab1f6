// The kernel side. These programs record, and leave all judging to the analysis.
#include "probes/backends/bpf/phases.bpf.h"
#include "probes/backends/bpf/snapshots.bpf.h"

// The kernel offers the helpers that read memory only to programs under a GPL-compatible licence.
char LICENSE[] SEC("license") = "Dual MIT/GPL";

static __always_inline void on_submit(const struct hit* hit, const struct cpu_registers* registers,
                                      struct site site) {
  const __u64 second = registers->value[CPU_ARGUMENT_2];
  struct job_record record = {.head = head_of(hit, RECORD_JOB_SUBMITTED, 0, second)};
  if (site.kind == SITE_WORK_QUEUED) {
    const __u64 callback = registers->value[CPU_ARGUMENT_3];
    if (callback == 0) return;  // libuv refuses the job
    record.head.value = second + ITEM_IN_WORK;
    read_work_facts(THIS_PROCESS, second, callback, &record.facts);
  } else {
    read_job_facts(THIS_PROCESS, second, registers->value[CPU_ARGUMENT_1], &record.facts);
    // Where uv_queue_work does not inline the submission, its own probe has reported the job.
    if (record.facts.request_type == REQUEST_WORK) return;
  }
  send_bytes(&record, sizeof record);
  send_origin(hit, &record.facts);
}

static __always_inline void on_drain(const struct hit* hit, struct site site) {
  struct loop_state* state = bpf_map_lookup_elem(&loops, &hit->tid);
  if (!state) return;
  if (site.kind == SITE_DRAIN_ENDED) {
    if (state->draining) send(hit, RECORD_DRAIN_ENDED, 0, 0);
    state->draining = false;
    return;
  }
  // Node looks at the microtask queue after every callback, and mostly finds it empty.
  if (site.code == QUEUE_MICROTASK) {
    const struct loop_addresses* known = bpf_map_lookup_elem(&addresses, &hit->tid);
    if (known && known->node.microtask_count != 0 &&
        target_word(THIS_PROCESS, known->node.microtask_count) == 0)
      return;
  }
  state->draining = true;
  send(hit, RECORD_DRAIN_BEGAN, site.code, 0);
}

static __always_inline void on_callback(const struct hit* hit, const struct cpu_registers* registers,
                                        struct site site) {
  const struct loop_state* state = bpf_map_lookup_elem(&loops, &hit->tid);
  const __u64 first = registers->value[CPU_ARGUMENT_1];
  if (!state) return;
  if (site.kind == SITE_WATCHER_CALLED) {
    if (first != state->loop) return;
    send(hit, RECORD_WATCHER, site.code,
         target_u32(THIS_PROCESS, registers->value[CPU_ARGUMENT_2] + WATCHER_FD));
  } else if (target_word(THIS_PROCESS, first + HANDLE_LOOP) == state->loop) {
    send(hit, RECORD_CALLBACK, 0, target_word(THIS_PROCESS, first + site.code));
  }
}

static __always_inline void on_marker(const struct hit* hit, const struct cpu_registers* registers,
                                      __u8 kind) {
  const __u64 first = registers->value[CPU_ARGUMENT_1];
  const __u64 second = registers->value[CPU_ARGUMENT_2];
  if (kind == RECORD_NAMED_CALLBACK || kind == RECORD_NAMED_JOB) {
    struct marker_record record = {head_of(hit, kind, 0, first), second, registers->value[CPU_ARGUMENT_3]};
    send_bytes(&record, sizeof record);
    const struct job_facts facts = {.literal_kind = record.third};
    if (kind == RECORD_NAMED_JOB) send_origin(hit, &facts);
  } else {
    send(hit, kind, kind == RECORD_QUEUE_DEPTH ? second : first, first);
  }
}

SEC("uprobe")
int on_site(struct cpu_registers* registers) {
  const __u64 cookie = bpf_get_attach_cookie(registers);
  const struct hit hit = this_hit();
  struct site site;
  __builtin_memcpy(&site, &cookie, sizeof site);
  switch (site.kind) {
    case SITE_RUN_ENTERED:
    case SITE_PHASE_CALLED:
      on_call(&hit, registers, site);
      break;
    case SITE_RUN_RETURNING:
    case SITE_PHASE_RETURNED:
      on_return(&hit, registers, site);
      break;
    case SITE_WATCHER_CALLED:
    case SITE_HANDLE_CALLED:
      on_callback(&hit, registers, site);
      break;
    case SITE_DRAIN_BEGAN:
    case SITE_DRAIN_ENDED:
      on_drain(&hit, site);
      break;
    case SITE_MARKER:
      on_marker(&hit, registers, site.code);
      break;
    case SITE_JOB_SUBMITTED:
    case SITE_WORK_QUEUED:
      on_submit(&hit, registers, site);
      break;
    default:  // the remaining job sites, whose record is all that there is to them
      send(&hit, RECORD_JOB_STARTED + (site.kind - SITE_JOB_STARTED), 0, registers->value[CPU_ARGUMENT_1]);
  }
  return 0;
}

struct syscall_context {
  const struct cpu_registers* registers;
  long value;  ///< the number on entry, the result on exit
};

/// Set when the thread is polling its own loop, and not one that a callback runs.
static __always_inline struct loop_state* polling_loop(const struct cpu_registers* registers) {
  const __u32 tid = (__u32)current_ids();
  struct loop_state* state = bpf_map_lookup_elem(&loops, &tid);
  return state && state->epoll_fd == (__s32)registers->value[CPU_SYSCALL_ARGUMENT_1] ? state : NULL;
}

// These two run on every syscall of the host, so they test its number before anything else.
SEC("tp_btf/sys_enter")
int on_syscall_enter(const struct syscall_context* context) {
  if (!cpu_is_waiting_poll(context->registers, context->value)) return 0;
  struct loop_state* state = polling_loop(context->registers);
  if (!state) return 0;
  const struct hit hit = this_hit();
  state->waiting_since_ns = hit.time_ns;
  if (state->reports_polls) send(&hit, RECORD_PHASE, PHASE_POLL_WAIT, 0);
  return 0;
}

SEC("tp_btf/sys_exit")
int on_syscall_exit(const struct syscall_context* context) {
  if (!cpu_is_epoll_wait((long)context->registers->value[CPU_SYSCALL_NUMBER])) return 0;
  struct loop_state* state = polling_loop(context->registers);
  if (!state) return 0;
  const struct hit hit = this_hit();
  const __u64 since = state->waiting_since_ns;
  state->waiting_since_ns = 0;
  if (since != 0) state->waiting_total_ns += hit.time_ns - since;
  ++state->polls;
  if (context->value > 0) {
    state->ready += context->value;
    state->last_ready_fd = (__s32)target_u32(
        THIS_PROCESS, context->registers->value[CPU_SYSCALL_ARGUMENT_2] + CPU_EPOLL_EVENT_DATA);
  }
  if (state->reports_polls) send(&hit, RECORD_POLLED, 0, context->value > 0 ? context->value : 0);
  return 0;
}

/// Runs on a loop's CPU clock.
SEC("perf_event")
int on_clock(void* context) {
  struct bpf_perf_event_value clock;
  bpf_perf_prog_read_value(context, &clock, sizeof clock);
  const struct hit hit = this_hit();
  const struct record head = head_of(&hit, RECORD_SNAPSHOT, 0, clock.counter);
  const struct job_facts no_job = {};
  send_snapshot(&head, &no_job);
  return 0;
}
