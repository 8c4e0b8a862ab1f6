// Follows a libuv loop from phase to phase, and reads each queue just before its phase empties it.
#pragma once

#include "probes/runtimes/languages.h"
#include "probes/runtimes/libuv/job_facts.h"
#include "probes/runtimes/probe.bpf.h"

enum {
  LIST_STRIDE = 128,
  LIST_STRIDES = 128,
  NS_PER_MS = 1000000,
};

struct list_walk {
  __u64 node;
  __u64 end;
  __u32 link;
  __u32 length;
};

/// Global, so that the verifier checks one stride and not the whole walk.
__noinline int walk_stride(struct list_walk* walk) {
  if (!walk) return 0;
  for (int step = 0; step < LIST_STRIDE; ++step) {
    if (walk->node == walk->end || walk->node == 0) return 0;
    walk->node = target_word(THIS_PROCESS, walk->node + walk->link);
    ++walk->length;
  }
  return 1;
}

__noinline __u32 list_length(__u64 first, __u64 end, __u32 link) {
  struct list_walk walk = {first, end, link, 0};
  for (int stride = 0; stride < LIST_STRIDES && walk_stride(&walk); ++stride) continue;
  return walk.length;
}

static __always_inline void report_depth(const struct hit* hit, struct loop_state* state,
                                         enum queue_code queue, __u32 depth) {
  if (state->depths[queue] == depth) return;
  state->depths[queue] = depth;
  send(hit, RECORD_QUEUE_DEPTH, queue, depth);
}

/// False when no timer is due.
static __always_inline bool report_timer_delay(const struct hit* hit, __u64 padded_loop) {
  const __u64 node = target_word(THIS_PROCESS, padded_loop + LOOP_EARLIEST_TIMER);
  if (node == 0) return false;
  const __u64 due_ns = target_word(THIS_PROCESS, node - TIMER_HEAP_NODE + TIMER_DUE_MS) * NS_PER_MS;
  if (due_ns == 0 || due_ns > target_word(THIS_PROCESS, padded_loop + LOOP_TIME_MS) * NS_PER_MS) return false;
  send(hit, RECORD_TIMER_DUE, 0, due_ns);
  return true;
}

static __always_inline void report_counters(const struct hit* hit, struct loop_state* state,
                                            struct site site) {
  report_depth(hit, state, QUEUE_ACTIVE_REQUESTS,
               target_u32(THIS_PROCESS, state->loop + LOOP_ACTIVE_REQUESTS));
  if (!(site.flags & SITE_METERED_LOOPS_ONLY)) {
    report_depth(hit, state, QUEUE_TIMERS,
                 target_u32(THIS_PROCESS, state->loop + site.loop_padding + LOOP_TIMER_COUNT));
    return;
  }
  // The language keeps all of its timers behind one of libuv's, and counts them itself.
  const struct loop_addresses* known = loop_addresses_of(hit);
  if (!known || known->queue_lengths[QUEUE_TIMERS] == 0 || !language_is_running(THIS_PROCESS, known)) return;
  report_depth(hit, state, QUEUE_TIMERS, target_u32(THIS_PROCESS, known->queue_lengths[QUEUE_TIMERS]));
  report_depth(hit, state, QUEUE_IMMEDIATE, target_u32(THIS_PROCESS, known->queue_lengths[QUEUE_IMMEDIATE]));
}

static __always_inline void begin_phase(const struct hit* hit, struct loop_state* state, __u8 phase) {
  if (state->expects_timers && phase != PHASE_TIMERS && phase != PHASE_OUTSIDE)
    send(hit, RECORD_PHASE, PHASE_TIMERS, 0);
  state->expects_timers = false;
  state->phase = phase;
  state->draining = false;
  send(hit, RECORD_PHASE, phase, 0);
}

static __always_inline void begin_pending(const struct hit* hit, struct loop_state* state) {
  const __u64 list = state->loop + LOOP_PENDING_QUEUE;
  begin_phase(hit, state, PHASE_PENDING);
  report_depth(hit, state, QUEUE_PENDING, list_length(target_word(THIS_PROCESS, list), list, 0));
}

static __always_inline bool is_metered(__u64 loop) {
  const __u64 fields = target_word(THIS_PROCESS, loop + LOOP_INTERNAL_FIELDS);
  return target_u32(THIS_PROCESS, fields + FIELDS_FLAGS) & FIELDS_FLAG_IDLE_TIME;
}

/// The thread's state if `loop` is the one to follow. A thread that is between loops takes up the next.
static __always_inline struct loop_state* state_for(const struct hit* hit, __u64 loop, struct site site) {
  struct loop_state* state = loop_state_of(hit);
  if (state && state->loop == loop) return state;
  if (state && state->phase != PHASE_OUTSIDE && state->phase != PHASE_STARTUP) return NULL;
  if ((site.flags & SITE_METERED_LOOPS_ONLY) && !is_metered(loop)) return NULL;

  struct loop_state fresh;
  __builtin_memset(&fresh, 0, sizeof fresh);
  fresh.loop = loop;
  fresh.phase = PHASE_UNKNOWN;
  fresh.epoll_fd = (__s32)target_u32(THIS_PROCESS, loop + LOOP_BACKEND_FD);
  return adopt_loop(hit, &fresh);
}

static __always_inline void begin_called_phase(const struct hit* hit, struct loop_state* state,
                                               struct site site) {
  begin_phase(hit, state, site.code);
  const bool has_work = site.code == PHASE_TIMERS ? report_timer_delay(hit, state->loop + site.loop_padding)
                                                  : site.code == PHASE_CHECK;
  if (has_work) report_counters(hit, state, site);
  // These two lists are read only when they have work, and are empty again by the next poll.
  if (site.code == PHASE_POLL) {
    report_depth(hit, state, QUEUE_PENDING, 0);
    report_depth(hit, state, QUEUE_CLOSING, 0);
  }
}

static __always_inline void on_call(const struct hit* hit, const struct cpu_registers* registers,
                                    struct site site) {
  struct loop_state* state = state_for(hit, registers->value[CPU_ARGUMENT_1], site);
  if (!state) return;
  state->run_frame = registers->value[CPU_STACK_POINTER];
  if (site.kind == SITE_RUN_ENTERED) {
    state->epoll_fd = (__s32)target_u32(THIS_PROCESS, state->loop + LOOP_BACKEND_FD);
    begin_pending(hit, state);
    const bool runs_until_done = (__u32)registers->value[CPU_ARGUMENT_2] == 0;
    state->expects_timers = runs_until_done && (site.flags & SITE_BESIDE_TIMERS);
  } else {
    begin_called_phase(hit, state, site);
  }
}

static __always_inline void on_work(const struct hit* hit, const struct cpu_registers* registers,
                                    struct site site) {
  struct loop_state* state = loop_state_of(hit);
  if (!state || state->phase == site.code) return;
  const __u64 first = registers->value[CPU_ARGUMENT_1];
  const __u64 loop = site.kind == SITE_TIMER_TAKEN ? target_word(THIS_PROCESS, first + HANDLE_LOOP) : first;
  if (loop == state->loop) begin_called_phase(hit, state, site);
}

/// A loop that a callback runs polls in another phase, or with a second poll's frame on the stack.
static __always_inline bool is_own_poll(const struct loop_state* state,
                                        const struct cpu_registers* registers) {
  if (state->phase != PHASE_POLL && state->phase != PHASE_POLL_WAIT && state->phase != PHASE_UNKNOWN)
    return false;
  return state->run_frame < registers->value[CPU_STACK_POINTER] + POLL_FRAME_LIMIT;
}

static __always_inline void on_poll(const struct hit* hit, const struct cpu_registers* registers,
                                    struct site site) {
  struct loop_state* state = loop_state_of(hit);
  if (!state || !is_own_poll(state, registers)) return;
  if (site.kind == SITE_EPOLL_CALLED) {
    state->ready_events = registers->value[CPU_ARGUMENT_2];
    if ((__s32)registers->value[CPU_ARGUMENT_4] != 0) begin_phase(hit, state, PHASE_POLL_WAIT);
  } else if (site.kind == SITE_WAIT_BEGAN) {
    begin_phase(hit, state, PHASE_POLL_WAIT);
  } else {
    const __s32 result = site.kind == SITE_EPOLL_RETURNED ? (__s32)registers->value[CPU_RESULT] : 0;
    __u64 value = result > 0 ? result : 0;
    if (result > 0 && state->ready_events != 0)
      value |= (target_u32(THIS_PROCESS, state->ready_events + CPU_EPOLL_EVENT_DATA) + 1ULL) << 32;
    state->phase = PHASE_POLL;
    send(hit, RECORD_POLLED, 0, value);
  }
}

static __always_inline __u64 first_closing(const struct loop_state* state,
                                           const struct cpu_registers* registers, struct site site) {
  if (!(site.flags & SITE_HOLDS_CLOSING))
    return target_word(THIS_PROCESS, state->loop + site.loop_padding + LOOP_CLOSING_HANDLES);
  __u64 handle = 0;
  bpf_probe_read_kernel(&handle, sizeof handle, registers->value + site.holder);
  return handle;
}

static __always_inline void on_return(const struct hit* hit, const struct cpu_registers* registers,
                                      struct site site) {
  struct loop_state* state = loop_state_of(hit);
  if (!state || state->run_frame == 0 || registers->value[CPU_STACK_POINTER] < state->run_frame) return;
  if (site.kind == SITE_RUN_RETURNING) {
    state->run_frame = 0;
    if ((site.flags & SITE_BESIDE_TIMERS) && (state->phase == PHASE_CHECK || state->phase == PHASE_CLOSE))
      begin_phase(hit, state, PHASE_TIMERS);
    begin_phase(hit, state, PHASE_OUTSIDE);
    return;
  }
  // The instruction after a call can be a jump target too, so it counts only while its phase is open.
  const bool is_next =
      (site.flags & SITE_HAS_PENDING_WORK) ? state->phase != PHASE_PENDING : state->phase == site.code;
  if (!is_next && state->phase != PHASE_UNKNOWN) return;
  if (site.code != PHASE_CHECK) {
    begin_pending(hit, state);
    return;
  }
  begin_phase(hit, state, PHASE_CLOSE);
  report_depth(hit, state, QUEUE_CLOSING,
               list_length(first_closing(state, registers, site), 0, HANDLE_NEXT_CLOSING));
}

static __always_inline void on_submit(const struct hit* hit, const struct cpu_registers* registers,
                                      struct site site) {
  const __u64 second = registers->value[CPU_ARGUMENT_2];
  struct job_record record = {.head = head_of(hit, RECORD_JOB_SUBMITTED, 0, second)};
  if (site.kind == SITE_WORK_QUEUED) {
    const __u64 callback = registers->value[CPU_ARGUMENT_3];
    if (callback == 0) return;  // libuv refuses the job
    record.head.value = second + ITEM_IN_WORK;
    set_work_facts(second, callback, &record.facts);
    language_read_job(THIS_PROCESS, &record.facts);
  } else {
    read_job_facts(THIS_PROCESS, second, registers->value[CPU_ARGUMENT_1], &record.facts);
    // Where uv_queue_work does not inline the submission, its own probe has reported the job.
    if (record.facts.request_type == REQUEST_WORK) return;
  }
  send_job(hit, &record);
}

static __always_inline void on_callback(const struct hit* hit, const struct cpu_registers* registers,
                                        struct site site) {
  const struct loop_state* state = loop_state_of(hit);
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

/// False for a site that is not libuv's.
static __always_inline bool libuv_on_site(const struct hit* hit, const struct cpu_registers* registers,
                                          struct site site) {
  switch (site.kind) {
    case SITE_RUN_ENTERED:
    case SITE_PHASE_CALLED:
      on_call(hit, registers, site);
      return true;
    case SITE_RUN_RETURNING:
    case SITE_PHASE_RETURNED:
      on_return(hit, registers, site);
      return true;
    case SITE_TIMER_TAKEN:
    case SITE_HANDLES_TAKEN:
      on_work(hit, registers, site);
      return true;
    case SITE_WAIT_BEGAN:
    case SITE_WAIT_ENDED:
    case SITE_EPOLL_CALLED:
    case SITE_EPOLL_RETURNED:
      on_poll(hit, registers, site);
      return true;
    case SITE_WATCHER_CALLED:
    case SITE_HANDLE_CALLED:
      on_callback(hit, registers, site);
      return true;
    case SITE_JOB_SUBMITTED:
    case SITE_WORK_QUEUED:
      on_submit(hit, registers, site);
      return true;
    default:
      return false;
  }
}
