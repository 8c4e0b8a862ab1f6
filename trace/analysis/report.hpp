// What the analysis knows about a recording. An empty optional is a figure that was not measured.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/analysis/finding_kinds.hpp"
#include "trace/analysis/losses.hpp"
#include "trace/analysis/profile/profile.hpp"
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

struct FunctionTime {
  Frame function;
  Duration self{};  ///< in it, and in the builtins and the runtime's native code that it calls
  /// One of the user's functions also owns the time of the packages and the runtime that it calls. For any
  /// other, this is `self`, except that a builtin keeps its time.
  Duration own{};
  Duration total{};            ///< with it anywhere on the stack
  std::uint32_t hot_line = 0;  ///< the line with most of `own`; 0 when unknown
};

/// The user's own code is one package, and so are the samples that are wholly within the runtime.
struct PackageTime {
  std::string name;  ///< empty for those two
  Frame::Owner owner = Frame::Owner::user;
  Duration self{};  ///< in it, and in the runtime's code that it calls
  Duration total{};
};

struct RequestTime {
  Request request;  ///< its method, and either its route or its path
  Duration total{};
};

/// A loop's sampled time by what it was serving. The four parts make up the whole.
struct RequestsReport {
  std::vector<RequestTime> routes;  ///< the heaviest first
  std::vector<RequestTime> paths;   ///< likewise, of requests with no known route
  Duration unlisted{};              ///< of routes and paths that are too light
  Duration no_request{};

  bool knows_any() const { return !routes.empty() || !paths.empty(); }
};

/// Where a loop's busy time went, by its samples.
struct ProfileReport {
  std::uint64_t samples = 0;
  Duration sampled{};  ///< the time that they stand for
  std::array<Duration, activity_names.size()> activities{};
  std::array<Duration, phase_names.size()> phases{};
  std::vector<FunctionTime> functions;  ///< the heaviest, by `total`
  std::vector<PackageTime> packages;    ///< by `self`
  RequestsReport requests;

  double share_of(Duration part) const {
    return std::chrono::duration<double>(part) / std::max(sampled, Duration(1));
  }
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
  /// Of events that arrive at random moments, one in a hundred waits longer than this for the next poll.
  std::optional<Duration> delay_p99;
  std::optional<ProfileReport> profile;  ///< empty if the recording was made without one
  std::string thread_name;               ///< that the program has given a worker

  /// The part of the observed time that its counts and percentiles are from.
  Duration timed() const {
    Duration sum{};
    for (const PhaseReport& phase : phases) sum += phase.visits.value_or(Distribution{}).total;
    return estimated ? sum : observed;
  }

  /// The observed time, less that before the loop first ran and after it had returned.
  Duration running() const {
    const auto total = [&](Phase phase) {
      return phases.at(static_cast<std::size_t>(phase)).total.value_or(Duration::zero());
    };
    return std::max(observed - total(Phase::startup) - total(Phase::outside), waiting);
  }
};

struct WorkReport {
  std::uint64_t count = 0;  ///< submitted
  std::uint64_t cancelled = 0;
  Distribution wait;      ///< from submission until a thread takes it
  Distribution run;       ///< on the pool thread
  Distribution delivery;  ///< from its finish until the loop calls back

  /// With those that were submitted before tracing began.
  std::uint64_t jobs_seen() const { return std::max(count, run.count); }
};

struct PoolReport {
  std::int32_t pid = 0;
  std::optional<std::uint32_t> size;
  std::uint64_t max_queue_depth = 0;
  std::uint32_t max_busy = 0;
  Duration saturated{};  ///< jobs waited while every thread that they may use was busy
  bool estimated = false;
  std::map<std::string, WorkReport> work;
  Duration timed{};    ///< the time that `work` is from
  Duration untimed{};  ///< the rest, in which the process was only sampled
};

inline constexpr std::string_view out_of_heap = "out of heap";

struct ProcessReport {
  std::int32_t pid = 0;
  std::string command;
  std::string runtime;
  std::string version;
  Detail detail = Detail::sample;  ///< the finest that it was recorded at
  std::optional<std::uint32_t> exit_status;
  std::string death;  ///< the signal that killed it, or "out of heap"; empty if it was only asked to end
};

/// A function, and its part of a finding's sampled time.
struct FrameShare {
  Frame frame;
  double share = 0;
};

struct Culprit {
  /// Below this share, the culprit is only the first among many.
  static constexpr double spread_below = 0.35;

  Frame frame;
  std::optional<Frame> caller;         ///< for one in a dependency, the nearest frame of the user's own
  Stack stack;                         ///< one in which it was seen
  double share = 0;                    ///< of the sampled time
  std::string package;                 ///< for one in a dependency, the package that the caller called
  std::vector<FrameShare> runners_up;  ///< only where the time is spread out
  /// Likewise: the innermost of the user's functions beneath which most of the time lies, if there is one.
  std::optional<FrameShare> common_caller;
  double stackless = 0;  ///< the share of the samples that had no stack, which `share` leaves out

  /// One of its shares as the profile would give it, of all samples.
  double of_all_samples(double part) const { return part * (1 - stackless); }
  bool is_spread() const { return !runners_up.empty(); }
};

/// Whose work a finding is.
enum class Origin : std::uint8_t {
  program,         ///< the user's own code, and what that calls
  test,            ///< the same, run as a test, and so no part of the program's start
  module_loading,  ///< finding, compiling and evaluating modules
  runner,          ///< the tool that runs the program, with none of the user's code on the stack
};
inline constexpr std::array<std::string_view, 4> origin_names{"program", "test", "module_loading", "runner"};
constexpr std::string_view name_of(Origin value) { return origin_names.at(static_cast<std::size_t>(value)); }

struct HeapUse {
  std::uint64_t bytes = 0;  ///< alive after the last full collection
  std::uint64_t limit = 0;

  double share() const {
    return static_cast<double>(bytes) / static_cast<double>(std::max<std::uint64_t>(limit, 1));
  }
  /// From here on, a full collection frees little and the next one follows soon.
  bool is_nearly_full() const { return share() >= 0.7; }
};

/// How a stall's time divides, as far as samples can tell.
struct TimeSplit {
  Duration on_cpu{};
  Duration asleep{};
  Duration waiting_for_cpu{};
  std::optional<Duration> waiting_for_gil;  ///< which `asleep` leaves out
  /// These divide `on_cpu`, and need stacks. `gc` also holds the time in which the thread slept for the
  /// collector's other threads, or they had its CPU.
  std::optional<Duration> javascript, native, gc;
};

struct GilEvidence {
  Duration waited{};
  std::optional<NamedThread> holder;  ///< for most of that
};

struct SpinEvidence {
  std::uint64_t polls = 0;
  std::string cause;  ///< empty when unknown
  Duration cpu_time{};
};

struct LoadEvidence {
  double utilization = 0;
  /// Those that were made of many short callbacks, and so have no finding of their own.
  std::uint64_t stalls = 0;
  Duration longest_stall{};
  Duration longest_stall_with_cpu{};                ///< the program's own part, less a long wait for a CPU
  std::map<FindingKind, Duration> longest_by_kind;  ///< by the verdict that each would have had
};

struct PoolEvidence {
  std::optional<std::uint32_t> size;
  std::uint64_t max_queue_depth = 0;
  Duration max_wait{};
  bool slow_io_limit = false;              ///< DNS was at its half of the threads while others idled
  std::vector<JobCount> waiting;           ///< the peak of each kind, the highest first
  std::vector<JobCount> running;           ///< what held the threads, the longest holder first
  std::map<std::string, Culprit> origins;  ///< where those kinds of job were submitted, if that was seen
  /// Likewise the routes that they were submitted for, or the paths where there is no route. Most first.
  std::map<std::string, std::vector<Request>> routes;
  /// The shares of the busy threads' time, as the kernel counts it. They slept for the rest.
  std::optional<double> on_cpu, waiting_for_cpu;
  std::optional<Blocked> blocked;  ///< what most of them slept in
  std::vector<JobCount> deepest;   ///< the queue at `max_queue_depth`, if that is over 1
};

struct Finding {
  std::uint64_t id = 0;  ///< the same in every announcement of this finding
  FindingKind kind = FindingKind::long_callback;
  ThreadId thread;  ///< for the pool, the thread that submitted the waiting work, else the main one
  std::optional<Phase> phase;  ///< where most of its time went
  Time start{};
  Duration duration{};
  bool ongoing = false;    ///< it had not ended when the recording did, or when the process was ended
  bool estimated = false;  ///< its ends were sampled, not timed
  std::optional<Duration> held_before;         ///< it began before tracing did, by at least this much
  std::optional<std::uint64_t> ticks_at_most;  ///< while it was sampled
  std::optional<std::uint64_t> microtasks_run;
  std::optional<PoolEvidence> pool;
  std::optional<SpinEvidence> spin;
  std::optional<LoadEvidence> load;
  std::optional<GilEvidence> gil;  ///< only where it is the cause, so that the culprit is the holder's
  std::optional<TimeSplit> time;
  std::optional<Blocked> blocked;  ///< for a blocking call; empty if it slept in no syscall
  std::string quota;               ///< the CPU quota that held the thread back, if one did
  std::string paused_by;           ///< such as "a debugger", for a thread that was held still from outside
  std::string death;               ///< the signal that killed the process during it, or "out of heap"
  std::optional<HeapUse> heap;
  Origin origin = Origin::program;
  double own_share = 1;  ///< of its time, the part that is neither loading modules nor the runner's work
  double runner_share = 0;
  std::string runner;  ///< of its process, if it has one
  std::optional<Culprit> culprit;
  std::optional<Request> request;          ///< with only the fields that most of the finding's time agrees on
  std::string task;                        ///< the one that ran for most of the time, if one did
  std::optional<FrameShare> call;          ///< the heaviest of the culprit's calls into the runtime
  Stack runtime_stack;                     ///< stands in where no frame was the program's own
  std::shared_ptr<const Profile> profile;  ///< null without stacks, or without room for them
  std::string runtime;                     ///< of its process
  std::string thread_name;                 ///< that the program has given a worker
  std::optional<Duration> unix_start;      ///< `start` by the clock, if the recording has the date
  std::string summary;                     ///< one sentence: what happened, and the evidence
  std::string advice;                      ///< what to do about it

  const Stack& stack() const { return culprit ? culprit->stack : runtime_stack; }
  /// With the part from before tracing began.
  Duration length() const { return duration + held_before.value_or(Duration::zero()); }
  /// The part of `span` that the program answers for.
  Duration own_part(Duration span) const { return std::chrono::duration_cast<Duration>(span * own_share); }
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
  std::uint32_t sample_rate = 0;
  bool complete = false;  ///< the stream reached RecordingEnded
  Losses losses;
  std::vector<std::string> notes;  ///< those of the losses first
  std::vector<ProcessReport> processes;
  std::vector<LoopReport> loops;
  std::vector<PoolReport> pools;
  std::vector<Finding> findings;       ///< in order of start
  std::uint64_t findings_dropped = 0;  ///< the shortest ones, once there are too many to keep
  std::vector<Finding> ignored;        ///< those that the user has asked to set aside
  std::uint64_t ignored_dropped = 0;
};

/// Whether the absence of findings means that there was nothing to find.
inline bool is_seen_throughout(const Report& report) {
  return report.complete && !report.loops.empty() && !report.losses.may_hide();
}

}  // namespace loopscope::trace
