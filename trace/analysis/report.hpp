// What the analysis knows about a recording. An empty optional is a figure that was not measured.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/analysis/profile.hpp"
#include "trace/analysis/window.hpp"
#include "trace/event.hpp"

namespace loopscope::trace {

/// The percentiles and the maximum mean nothing while `count` is 0.
struct Distribution {
  std::uint64_t count = 0;
  Duration total{};
  Duration p50{};
  Duration p99{};
  Duration max{};
};

struct PhaseReport {
  std::optional<Duration> total;       ///< timed and estimated stretches together
  std::optional<Distribution> visits;  ///< timed stretches only
};

struct QueueReport {
  std::uint64_t max = 0;
  Time max_at{};
};

struct LoopReport {
  ThreadId thread;
  std::string name;
  std::string runtime;
  Duration observed{};
  Duration waiting{};
  std::optional<double> utilization;  ///< the share of observed time that was not spent waiting
  std::optional<std::uint64_t> iterations;
  bool estimated = false;  ///< some of its time was sampled, not timed
  std::array<PhaseReport, phase_names.size()> phases;
  std::array<std::optional<QueueReport>, queue_names.size()> queues;
  std::optional<Distribution> iteration_busy;
  std::optional<Distribution> timer_delay;
  std::optional<Distribution> callbacks;
  std::optional<Distribution> drains;
};

struct WorkReport {
  std::uint64_t count = 0;  ///< submitted
  std::uint64_t cancelled = 0;
  Distribution wait;      ///< from submission until a thread takes it
  Distribution run;       ///< on the pool thread
  Distribution delivery;  ///< from its finish until the loop calls back
};

struct PoolReport {
  std::int32_t pid = 0;
  std::optional<std::uint32_t> size;
  std::uint64_t max_queue_depth = 0;
  std::uint32_t max_busy = 0;
  Duration saturated{};  ///< jobs waited while every thread that they may use was busy
  bool estimated = false;
  std::map<std::string, WorkReport> work;
};

struct ProcessReport {
  std::int32_t pid = 0;
  std::string command;
  std::string runtime;
  std::string version;
  Detail detail = Detail::sample;  ///< the finest that it was recorded at
};

enum class FindingKind : std::uint8_t {
  nexttick_starvation,
  microtask_starvation,
  long_callback,
  pool_saturation,
  blocking_call,
  callback_flood,
  gc_pause,
  cpu_starved,
  busy_spin
};
inline constexpr std::array<std::string_view, 9> finding_names{"nexttick_starvation",
                                                               "microtask_starvation",
                                                               "long_callback",
                                                               "pool_saturation",
                                                               "blocking_call",
                                                               "callback_flood",
                                                               "gc_pause",
                                                               "cpu_starved",
                                                               "busy_spin"};
constexpr std::string_view name_of(FindingKind kind) {
  return finding_names.at(static_cast<std::size_t>(kind));
}

constexpr bool is_stall(FindingKind kind) {
  return kind != FindingKind::pool_saturation && kind != FindingKind::busy_spin;
}
/// Whether the fault is that a job keeps being run, rather than that one takes long.
constexpr bool is_many_jobs(FindingKind kind) {
  return kind == FindingKind::nexttick_starvation || kind == FindingKind::microtask_starvation ||
         kind == FindingKind::callback_flood || kind == FindingKind::busy_spin;
}

struct Culprit {
  Frame frame;
  std::optional<Frame> caller;  ///< for one in a dependency, the nearest frame of the user's own
  Stack stack;                  ///< one in which it was seen
  double share = 0;             ///< of the sampled time
};

/// How a stall's time divides, as far as samples can tell.
struct TimeSplit {
  Duration on_cpu{};
  Duration asleep{};
  Duration waiting_for_cpu{};
  /// These divide `on_cpu`, and need stacks. `gc` also holds sleep for the collector's other threads.
  std::optional<Duration> javascript, native, gc;
};

struct SpinEvidence {
  std::uint64_t polls = 0;
  std::string cause;  ///< empty when unknown
};

struct PoolEvidence {
  std::optional<std::uint32_t> size;
  std::uint64_t max_queue_depth = 0;
  Duration max_wait{};
  bool slow_io_limit = false;              ///< DNS was at its half of the threads while others idled
  std::vector<JobCount> waiting;           ///< most first
  std::vector<JobCount> running;           ///< what held the threads, the longest holder first
  std::map<std::string, Culprit> origins;  ///< where those kinds of job were submitted, if that was seen
};

struct Finding {
  std::uint64_t id = 0;  ///< the same in every announcement of this finding
  FindingKind kind = FindingKind::long_callback;
  ThreadId thread;  ///< for the pool, the thread that submitted the waiting work, else the main one
  std::optional<Phase> phase;  ///< where most of a stall went
  Time start{};
  Duration duration{};
  bool ongoing = false;    ///< it had not ended when the recording, the thread or the process did
  bool estimated = false;  ///< its ends were sampled, not timed
  std::optional<Duration> held_before;         ///< it began before tracing did, by at least this much
  std::optional<std::uint64_t> ticks_at_most;  ///< while it was sampled
  std::optional<std::uint64_t> microtasks_run;
  std::optional<PoolEvidence> pool;
  std::optional<SpinEvidence> spin;
  std::optional<TimeSplit> time;
  std::optional<Blocked> blocked;  ///< for a blocking call; empty if it slept in no syscall
  std::string quota;               ///< the CPU quota that held the thread back, if one did
  std::optional<Culprit> culprit;
  Stack runtime_stack;                     ///< stands in where no frame was the program's own
  std::shared_ptr<const Profile> profile;  ///< null without stacks, or without room for them
  std::string summary;                     ///< one sentence: what happened, and the evidence
  std::string advice;                      ///< what to do about it

  const Stack& stack() const { return culprit ? culprit->stack : runtime_stack; }
};

/// Says that a report's figures are for a part of its recording. Its findings reach into that part.
struct Excerpt {
  Window window;
  Duration recording_length{};
};

struct Report {
  Duration unix_time{};
  Duration duration{};  ///< of the excerpt, if it is one
  std::optional<Excerpt> excerpt;
  Duration stall_threshold{};
  std::string source;
  bool complete = false;  ///< the stream reached RecordingEnded
  std::array<std::uint64_t, loss_names.size()> losses{};
  std::vector<std::string> notes;
  std::vector<ProcessReport> processes;
  std::vector<LoopReport> loops;
  std::vector<PoolReport> pools;
  std::vector<Finding> findings;       ///< in order of start
  std::uint64_t findings_dropped = 0;  ///< the shortest ones, once there are too many to keep
};

}  // namespace loopscope::trace
