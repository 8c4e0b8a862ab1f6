// The event vocabulary that every source speaks. It needs only the standard library.
//
// A stream opens with RecordingBegan and, when whole, closes with RecordingEnded. Times never go back.
// Each event stands alone: none refers to a table that an earlier one defined.
// Enumerator values, and the order of Payload and of each struct's fields, are stored in recordings, so they
// only ever grow at the end.
#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace loopscope::trace {

using Duration = std::chrono::nanoseconds;
/// Time since the recording began.
using Time = std::chrono::nanoseconds;

/// Ids as the tracer sees them. Events about a process have tid 0; events about the recording, pid 0 too.
struct ThreadId {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  friend auto operator<=>(const ThreadId&, const ThreadId&) = default;
};

enum class Phase : std::uint8_t {
  startup,  ///< before the loop first runs
  timers,
  pending,
  idle,
  prepare,
  poll,       ///< I/O callbacks, and polls that do not sleep
  poll_wait,  ///< asleep in the poll, or parked until another thread hands it work
  check,
  close,
  outside,  ///< the loop has run, and has returned to its caller
};
inline constexpr std::array<std::string_view, 10> phase_names{
    "startup", "timers", "pending", "idle", "prepare", "poll", "poll_wait", "check", "close", "outside"};

enum class Queue : std::uint8_t {
  next_tick,
  microtask,
  immediate,
  timers,
  pending,
  closing,
  active_requests,
  ready,  ///< callbacks that are to run in this iteration or the next
  tasks,  ///< that are not done
};
inline constexpr std::array<std::string_view, 9> queue_names{"next_tick",       "microtask", "immediate",
                                                             "timers",          "pending",   "closing",
                                                             "active_requests", "ready",     "tasks"};

enum class Detail : std::uint8_t { sample, phases, callbacks };
inline constexpr std::array<std::string_view, 3> detail_names{"sample", "phases", "callbacks"};

/// Every way in which a source can lose something.
enum class Loss : std::uint8_t {
  events,
  stack_samples,
  readings,   ///< that it takes to find a loop or to follow it
  intervals,  ///< in which a sampled loop was not read, and may have been busy
  details,    ///< that would only have explained a finding, such as a thread's syscall
};
inline constexpr std::array<std::string_view, 5> loss_names{"events", "stack_samples", "readings",
                                                            "intervals", "details"};

constexpr std::string_view name_of(Phase value) { return phase_names.at(static_cast<std::size_t>(value)); }
constexpr std::string_view name_of(Queue value) { return queue_names.at(static_cast<std::size_t>(value)); }
constexpr std::string_view name_of(Detail value) { return detail_names.at(static_cast<std::size_t>(value)); }
constexpr std::string_view name_of(Loss value) { return loss_names.at(static_cast<std::size_t>(value)); }

// ---- The recording ----

struct RecordingBegan {
  Duration unix_time{};
  Duration stall_threshold{};
  std::string source;  ///< "bpf", "ptrace", or "recorder" for loopcore's own
  /// Stack samples for each second that a loop is busy. At 0, only stalls and spins have stacks.
  std::uint32_t sample_rate = 0;
  bool operator==(const RecordingBegan&) const = default;
};

struct RecordingEnded {
  bool operator==(const RecordingEnded&) const = default;
};

/// Everything up to this time has been delivered. It lets a reader notice that nothing is happening.
struct Heartbeat {
  bool operator==(const Heartbeat&) const = default;
};

/// After Loss::events, the state of every loop and job is unknown from its last event until its next.
struct Lost {
  Loss what = Loss::events;
  std::uint64_t count = 0;  ///< 0 for a gap in which the tracer and its targets were suspended
  std::string cause;        ///< with the fix, in sentences that name no process; empty for a ring's overrun
  Duration length{};        ///< of the longest stall that one of Loss::intervals could hide
  bool operator==(const Lost&) const = default;
};

/// Something that the user should know about what could not be seen, as a full sentence.
struct Note {
  std::string text;
  bool operator==(const Note&) const = default;
};

// ---- Processes ----

struct ProcessFound {
  std::string command;
  std::string runtime;  ///< the name of a vocabulary in trace/runtimes/, or "epoll"
  std::string version;  ///< empty when unknown
  /// The installed package whose script the process runs, such as a test runner. Empty for the user's own.
  std::string runner;
  /// Under a runner, the packages that the user's project needs in production, directly or not.
  std::vector<std::string> dependencies;
  bool operator==(const ProcessFound&) const = default;
};

/// Ends the process's loops and pool as well. Both fields are empty when it is not known how it ended.
struct ProcessEnded {
  std::optional<std::uint32_t> exit_status;
  std::string signal;  ///< that killed it, such as "SIGKILL"
  bool operator==(const ProcessEnded&) const = default;
};

/// What is recorded of this process from now on. At Detail::sample its loops send LoopSampled in place of
/// PhaseBegan, IterationBegan and Polled, and its pool sends no job events.
struct DetailChanged {
  Detail detail = Detail::phases;
  bool operator==(const DetailChanged&) const = default;
};

// ---- Loops: the event's thread is the loop's ----

/// Precedes the loop's other events. Sent again whenever the source has had to find its place anew.
struct LoopFound {
  std::string name;             ///< "main" or "worker"
  std::optional<Phase> phase;   ///< where the loop is now
  Duration held_for{};          ///< at least this long since it last polled, as far as can be told
  std::optional<Duration> age;  ///< of its thread
  std::string thread_name;      ///< that the program has given a worker; may be empty
  bool operator==(const LoopFound&) const = default;
};

struct LoopEnded {
  bool operator==(const LoopEnded&) const = default;
};

/// Ends the phase before it, and any open callback or drain.
struct PhaseBegan {
  Phase phase = Phase::startup;
  bool operator==(const PhaseBegan&) const = default;
};

/// Sent once in each iteration, no later than its poll.
struct IterationBegan {
  bool operator==(const IterationBegan&) const = default;
};

/// A poll of the kernel returned, whether or not it slept. The loop is in Phase::poll from here, and any
/// open callback or drain has ended.
struct Polled {
  std::uint32_t ready = 0;
  bool operator==(const Polled&) const = default;
};

/// The earliest due timer runs this long after its deadline.
struct TimerFired {
  Duration late{};
  bool operator==(const TimerFired&) const = default;
};

/// Holds until the next reading of the same queue.
struct QueueDepth {
  Queue queue = Queue::next_tick;
  std::uint64_t depth = 0;
  bool operator==(const QueueDepth&) const = default;
};

/// What a loop did in the `span` that ends now, from its counters.
struct LoopSampled {
  Duration span{};
  Duration waiting{};
  bool polled = false;  ///< it polled, or slept in the poll, at some point of the span
  std::optional<std::uint64_t> iterations;
  std::optional<Phase> phase;  ///< where it is at this instant
  bool operator==(const LoopSampled&) const = default;
};

/// A loop runs one callback at a time, so this also ends the one before.
struct CallbackBegan {
  std::string name;
  bool operator==(const CallbackBegan&) const = default;
};

struct CallbackEnded {
  bool operator==(const CallbackEnded&) const = default;
};

/// The tick and microtask queues start to drain, within the open callback if there is one.
struct DrainBegan {
  Queue first = Queue::next_tick;  ///< microtask when no tick was waiting
  bool operator==(const DrainBegan&) const = default;
};

struct DrainEnded {
  bool operator==(const DrainEnded&) const = default;
};

/// A sample of a loop that has not polled for a while, taken at steady intervals of wall time.
/// Each `_mark` is an opaque change token: it differs from the last one if another job of its kind has run.
struct StallSample {
  bool asleep = false;               ///< otherwise on a CPU, or waiting for one
  std::optional<Duration> cpu_time;  ///< the thread's total so far
  std::optional<std::uint64_t> tick_mark;
  std::optional<std::uint64_t> callback_mark;   ///< callbacks of the phase, as against ticks and microtasks
  std::optional<std::uint64_t> ticks_queued;    ///< a running total that may count other things too
  std::optional<std::uint64_t> microtasks_run;  ///< an exact running total
  bool in_microtask = false;
  std::optional<Duration> collector_cpu_time;  ///< the total of the threads that help to collect garbage
  std::optional<std::uint64_t> heap_bytes;     ///< alive after the last full collection
  std::optional<std::uint64_t> heap_limit;
  bool operator==(const StallSample&) const = default;
};

// ---- The profile, and evidence for a finding: the event's thread is the loop's ----

struct Frame {
  enum class Owner : std::uint8_t {
    user,        ///< the program's own code
    dependency,  ///< an installed package, or a native library that is no part of the runtime
    runtime,     ///< the language's engine, the loop's library, and the C and C++ libraries
  };
  std::string function;    ///< empty for an anonymous one
  std::string file;        ///< a source file; for native code without debug information, the binary
  std::uint32_t line = 0;  ///< from 1; 0 when unknown
  std::uint32_t column = 0;
  Owner owner = Owner::runtime;
  bool native = false;
  bool inlined = false;            ///< into the frame after it
  std::uint32_t start_line = 0;    ///< of the function, which tells anonymous ones apart; 0 when unknown
  bool recursive = false;          ///< it stands for several rounds of a recursion
  bool async = false;              ///< suspended, until the frame before it has finished
  std::uint32_t start_column = 0;  ///< of the function, only in minified code, where many share a line
  std::string source;              ///< the text at this place, if the user has asked for it
  friend auto operator<=>(const Frame&, const Frame&) = default;
};

inline std::string_view name_of(const Frame& frame) {
  return frame.function.empty() ? "(anonymous)" : std::string_view(frame.function);
}

/// The innermost frame comes first.
using Stack = std::vector<Frame>;

enum class Activity : std::uint8_t {
  javascript,  ///< or whichever language the runtime has
  native,
  gc,
  asleep,
  gil_wait,  ///< asleep until another thread lets go of the interpreter's global lock
};
inline constexpr std::array<std::string_view, 5> activity_names{"javascript", "native", "gc", "asleep",
                                                                "gil_wait"};
constexpr std::string_view name_of(Activity value) {
  return activity_names.at(static_cast<std::size_t>(value));
}

/// The HTTP request that some work was for. A field that is not known is empty.
struct Request {
  std::string method;
  std::string path;   ///< without a query
  std::string route;  ///< the pattern that the program has registered, such as "/users/:id"
  std::string trace_id;
  std::string request_id;
  friend auto operator<=>(const Request&, const Request&) = default;
};

struct NamedThread {
  std::int32_t tid = 0;
  std::string name;  ///< as the program calls it; may be empty
  friend auto operator<=>(const NamedThread&, const NamedThread&) = default;
};

/// The stack of a busy loop. They come faster while it is held or spins, and then each weighs less.
struct StackSample {
  Activity activity = Activity::native;
  Duration weight{};  ///< the time that it stands for
  Stack stack;        ///< may be empty. For Activity::gil_wait it is the holder's
  std::optional<Phase> phase;
  Stack awaiting;  ///< the async frames that go on from `stack`
  std::optional<Request> request;
  std::string task;  ///< the name of the one that runs; empty when there is none, or it is not known
  std::optional<NamedThread> gil_holder;
  bool operator==(const StackSample&) const = default;
};

/// Follows each StallSample that found the thread asleep in a syscall.
struct Blocked {
  std::string syscall;  ///< such as "read"
  std::string object;   ///< such as "file /etc/hosts" or "child 42 (sleep 1)"; empty when there is none
  bool operator==(const Blocked&) const = default;
};

/// The object of a futex that is the interpreter's global lock.
inline constexpr std::string_view gil_object = "the GIL";

/// In place of Blocked, when the thread has been paused from outside.
struct Paused {
  std::string by;  ///< such as "a stop signal"
  bool operator==(const Paused&) const = default;
};

/// Sent during a stall, when a CPU quota has held the thread back.
struct Throttled {
  std::string quota;  ///< such as "20 ms of every 100 ms, in cgroup /api"
  bool operator==(const Throttled&) const = default;
};

/// The thread has polled all through the `span` that ends now, and has never slept. Sent a few times a second
/// for as long as that lasts, at every detail.
struct LoopAwake {
  Duration span{};
  Duration cpu_time{};
  std::uint64_t polls = 0;
  std::optional<std::uint64_t> ready;     ///< descriptors that those polls returned
  std::optional<std::uint64_t> io_bytes;  ///< read and written by the thread
  std::string cause;  ///< what keeps it from sleeping, such as "an active idle handle"; empty when unknown
  bool cause_is_ready = false;  ///< the cause is a descriptor that is always ready, and moves no data
  bool operator==(const LoopAwake&) const = default;
};

/// Where a job came from. It follows JobSubmitted, for some of the jobs that meet a pool with no free thread.
struct JobOrigin {
  std::string kind;
  Stack stack;
  Stack awaiting;
  std::optional<Request> request;
  bool operator==(const JobOrigin&) const = default;
};

enum class Waker : std::uint8_t { timer, empty_jobs };
inline constexpr std::array<std::string_view, 2> waker_names{"timer", "empty_jobs"};

/// One thing has woken the loop hundreds of times a second in the `span` that ends now: a timer with a short
/// delay, or pool jobs that move no data.
struct LoopWoken {
  Duration span{};
  std::uint64_t wakeups = 0;
  Waker waker = Waker::timer;
  Stack callback;  ///< the function of the timer or the jobs, or empty
  bool operator==(const LoopWoken&) const = default;
};

// ---- The thread pool ----

/// Names a job within its process, from JobSubmitted to JobCallbackBegan. It may then be used again.
using JobId = std::uint64_t;

/// On the submitting thread. A job submitted before tracing began has only its later events.
struct JobSubmitted {
  JobId job = 0;
  std::string kind;      ///< such as "fs.stat", "dns.lookup" or "crypto.pbkdf2"
  bool slow_io = false;  ///< DNS work, which may hold only half the threads, rounded up
  bool operator==(const JobSubmitted&) const = default;
};

/// On the pool thread.
struct JobStarted {
  JobId job = 0;
  bool operator==(const JobStarted&) const = default;
};

/// On the pool thread, for the job that it last started.
struct JobFinished {
  bool operator==(const JobFinished&) const = default;
};

/// On the loop's thread, inside any open callback. A job that gets here without starting was cancelled.
struct JobCallbackBegan {
  JobId job = 0;
  bool operator==(const JobCallbackBegan&) const = default;
};

struct JobCallbackEnded {
  bool operator==(const JobCallbackEnded&) const = default;
};

/// Of a job that was submitted unseen, or that is of no type that is known.
inline constexpr std::string_view unknown_job_kind = "unknown";

struct JobCount {
  std::string kind;
  std::uint32_t count = 0;
  bool operator==(const JobCount&) const = default;
};

/// The pool's own counters, at every detail: sent when they change, and at intervals while jobs wait.
/// They also cover jobs that were submitted before tracing began.
struct PoolSampled {
  std::uint32_t size = 0;
  std::uint32_t busy = 0;
  std::uint32_t queued = 0;          ///< slow I/O included
  std::uint32_t slow_io_queued = 0;  ///< of those
  std::uint32_t slow_io_running = 0;
  Duration oldest_wait{};         ///< some queued job has waited at least this long
  std::vector<JobCount> waiting;  ///< empty when not read
  std::vector<JobCount> running;  ///< likewise
  /// Running totals of all its threads, read while jobs wait.
  std::optional<Duration> on_cpu, waiting_for_cpu;
  std::optional<Blocked> blocked;  ///< read with those: what most of its threads are asleep in
  bool has_no_job_events = false;  ///< so these are all that is known of it, at any detail
  bool operator==(const PoolSampled&) const = default;
};

using Payload =
    std::variant<RecordingBegan, RecordingEnded, Heartbeat, Lost, Note, ProcessFound, ProcessEnded,
                 DetailChanged, LoopFound, LoopEnded, PhaseBegan, IterationBegan, Polled, TimerFired,
                 QueueDepth, LoopSampled, CallbackBegan, CallbackEnded, DrainBegan, DrainEnded, StallSample,
                 JobSubmitted, JobStarted, JobFinished, JobCallbackBegan, JobCallbackEnded, PoolSampled,
                 StackSample, Blocked, Throttled, LoopAwake, JobOrigin, LoopWoken, Paused>;

/// Strings in an event come from the traced process: they may hold any bytes.
struct Event {
  Time time{};
  ThreadId thread;
  Payload payload;
  bool operator==(const Event&) const = default;
};

class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void on_event(const Event& event) = 0;
};

}  // namespace loopscope::trace
