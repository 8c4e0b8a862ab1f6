// The kernel side. These programs record, and leave all judging to the analysis.
#include <asm-generic/errno-base.h>

#include "probes/backends/bpf/snapshots.bpf.h"
#include "probes/runtimes/handlers.bpf.h"

// The kernel offers the helpers that read memory only to programs under a GPL-compatible licence.
char LICENSE[] SEC("license") = "Dual MIT/GPL";

static __always_inline void on_drain(const struct hit* hit, struct site site) {
  struct loop_state* state = loop_state_of(hit);
  if (!state) return;
  if (site.kind == SITE_DRAIN_ENDED) {
    if (state->draining) send(hit, RECORD_DRAIN_ENDED, 0, 0);
    state->draining = false;
    return;
  }
  // A runtime may check the microtask queue after every callback, and mostly finds it empty.
  if (site.code == QUEUE_MICROTASK) {
    const struct loop_addresses* known = loop_addresses_of(hit);
    const __u64 length = known ? known->queue_lengths[QUEUE_MICROTASK] : 0;
    if (length != 0 && target_u32(THIS_PROCESS, length) == 0) return;
  }
  state->draining = true;
  send(hit, RECORD_DRAIN_BEGAN, site.code, 0);
}

static __always_inline void on_marker(const struct hit* hit, const struct cpu_registers* registers,
                                      __u8 kind) {
  const __u64 first = registers->value[CPU_ARGUMENT_1];
  const __u64 second = registers->value[CPU_ARGUMENT_2];
  const __u64 third = registers->value[CPU_ARGUMENT_3];
  if (kind == RECORD_NAMED_CALLBACK) {
    struct marker_record record = {head_of(hit, kind, 0, first), second, third};
    send_bytes(&record, sizeof record);
  } else if (kind == RECORD_JOB_SUBMITTED) {
    struct job_record record = {head_of(hit, kind, 0, first),
                                {.is_slow_io = second != 0, .literal_kind = third}};
    send_job(hit, &record);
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
    case SITE_DRAIN_BEGAN:
    case SITE_DRAIN_ENDED:
      on_drain(&hit, site);
      break;
    case SITE_MARKER:
      on_marker(&hit, registers, site.code);
      break;
    case SITE_JOB_STARTED:
    case SITE_JOB_FINISHED:
    case SITE_JOB_CALLBACK_BEGAN:
    case SITE_JOB_CALLBACK_ENDED:
      send(&hit, RECORD_JOB_STARTED + (site.kind - SITE_JOB_STARTED), 0, registers->value[CPU_ARGUMENT_1]);
      break;
    default:
      on_runtime_site(&hit, registers, site);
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
  state->waiting_since_ns = bpf_ktime_get_ns();
  return 0;
}

SEC("tp_btf/sys_exit")
int on_syscall_exit(const struct syscall_context* context) {
  if (!cpu_is_epoll_wait(cpu_syscall_number(context->registers))) return 0;
  struct loop_state* state = polling_loop(context->registers);
  if (!state) return 0;
  const __u64 since = state->waiting_since_ns;
  state->waiting_since_ns = 0;
  if (since != 0) state->waiting_total_ns += bpf_ktime_get_ns() - since;
  ++state->polls;
  if (context->value > 0) {
    state->ready += context->value;
    state->last_ready_fd = (__s32)target_u32(
        THIS_PROCESS, context->registers->value[CPU_SYSCALL_ARGUMENT_2] + CPU_EPOLL_EVENT_DATA);
  }
  return 0;
}

/// It is readable while the tracer should not doze. Its records say nothing else.
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, WAKEUP_RING_BYTES);
} wakeups SEC(".maps");

static __always_inline bool is_going_back_to_wait(void) {
  struct cpu_registers registers;
  bpf_probe_read_kernel(&registers, sizeof registers,
                        (const void*)bpf_task_pt_regs(bpf_get_current_task_btf()));
  // A wait that has been interrupted may be followed by a stop.
  return cpu_is_epoll_wait(cpu_syscall_number(&registers)) && (long)registers.value[CPU_RESULT] != -EINTR &&
         polling_loop(&registers);
}

/// Runs when the thread of a resting loop leaves its CPU, or has had it for a moment.
SEC("perf_event")
int on_alarm(void* context) {
  (void)context;
  const struct hit hit = this_hit();
  struct record record = head_of(&hit, RECORD_ALARM, 0, 0);
  send_bytes(&record, sizeof record);
  if (!is_going_back_to_wait()) bpf_ringbuf_output(&wakeups, &record, sizeof record, 0);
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
