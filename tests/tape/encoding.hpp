// How the answers on a tape are written as JSON. A field that a tape lacks has its default.
#pragma once

#include <nlohmann/json.hpp>

#include "probes/capture/session.hpp"

#define TAPE_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

namespace nlohmann {

template <typename T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

template <>
struct adl_serializer<loopscope::trace::Duration> {
  static void to_json(json& out, loopscope::trace::Duration value) { out = value.count(); }
  static void from_json(const json& in, loopscope::trace::Duration& value) {
    value = loopscope::trace::Duration(in.get<std::int64_t>());
  }
};

template <>
struct adl_serializer<loopscope::probes::Instant> {
  static void to_json(json& out, loopscope::probes::Instant value) { out = value.time_since_epoch(); }
  static void from_json(const json& in, loopscope::probes::Instant& value) {
    value = loopscope::probes::Instant(in.get<loopscope::trace::Duration>());
  }
};

}  // namespace nlohmann

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(record, time_ns, pid, tid, value, lost_before, kind, code)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(job_facts, request, is_slow_io)

namespace loopscope::trace {

TAPE_FIELDS(Blocked, syscall, object)
TAPE_FIELDS(CpuTimes, running, waiting, is_exact)
TAPE_FIELDS(Frame, function, file, line, column, owner, native, inlined, start_line, recursive, async,
            start_column)
TAPE_FIELDS(Request, method, path, route, trace_id, request_id)
TAPE_FIELDS(JobCount, kind, count)
TAPE_FIELDS(JobOrigin, kind, stack)
TAPE_FIELDS(NamedThread, tid, name)
TAPE_FIELDS(Lost, what, count, cause)
TAPE_FIELDS(PoolSampled, size, busy, queued, slow_io_queued, slow_io_running, oldest_wait, waiting, running,
            on_cpu, waiting_for_cpu, blocked, has_no_job_events)
TAPE_FIELDS(ProcessFound, command, runtime, version, runner, dependencies)
TAPE_FIELDS(StallSample, tick_mark, callback_mark, ticks_queued, microtasks_run, in_microtask,
            collector_cpu_time, heap_bytes, heap_limit)

}  // namespace loopscope::trace

namespace loopscope::probes {

inline void to_json(nlohmann::json& out, Address address) { out = address.value; }
inline void from_json(const nlohmann::json& in, Address& address) { address.value = in; }

TAPE_FIELDS(Backend::Traits, name, can_probe, least_period)
TAPE_FIELDS(Birth, id, parent, process)
TAPE_FIELDS(Child, pid, own_id, command_line)
TAPE_FIELDS(CpuQuota, description, times_throttled)
TAPE_FIELDS(ExitStatus, code, signal)
TAPE_FIELDS(IoCounts, bytes, writes)
TAPE_FIELDS(LoopPlace, phase)
TAPE_FIELDS(NextTimer, callback, delay)
TAPE_FIELDS(PollCounters, polls, ready, waited, waiting_since, last_ready_fd)
TAPE_FIELDS(ProbeCosts, emulated_hit, stepped_hit, fork)
TAPE_FIELDS(LoopReading, epoll_fd, has_work, last_ran, iterations, counters, is_parked, is_incomplete,
            is_wait_estimated)
TAPE_FIELDS(Sleep, syscall, arguments)
TAPE_FIELDS(StackReading, activity, frames, request, task, gil_holder)
TAPE_FIELDS(TraceOptions, detail, adapts, stall_threshold, sample_rate)

}  // namespace loopscope::probes

namespace loopscope::tape {

using Json = nlohmann::json;

/// All that capture itself reads from a snapshot.
struct SnapshotNote {
  std::uint64_t id = 0;
  std::optional<std::uint64_t> tick_depth;
};
TAPE_FIELDS(SnapshotNote, id, tick_depth)

}  // namespace loopscope::tape
