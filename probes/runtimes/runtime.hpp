// What the tracer needs to know of a kind of program. Each runtime that it can trace implements this.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "probes/process/diagnosis.hpp"
#include "probes/process/modules.hpp"
#include "probes/runtimes/records.h"
#include "probes/runtimes/stacks/frame_reader.hpp"
#include "trace/inspection.hpp"

namespace loopscope::probes {

inline Instant time_of(const record& hit) { return Instant(trace::Duration(hit.time_ns)); }

struct Probe {
  const Module* module = nullptr;
  LinkAddress address = 0;
  site meaning{};
};

/// Running totals. `polls` only has to grow whenever the loop polls.
struct PollCounters {
  std::uint64_t polls = 0;
  std::uint64_t ready = 0;   ///< descriptors that those polls returned
  trace::Duration waited{};  ///< in waits that have ended
  std::optional<Instant> waiting_since;
  std::optional<int> last_ready_fd;
};

/// A time that the target wrote, cut so that no arithmetic on it overflows.
inline trace::Duration untrusted_time(std::uint64_t nanoseconds) {
  return trace::Duration(nanoseconds % (std::uint64_t{1} << 61));
}

/// The same for a reading of its CLOCK_MONOTONIC, which becomes one of Clock.
inline Instant untrusted_instant(const Process& process, std::uint64_t nanoseconds) {
  return Instant(untrusted_time(nanoseconds) - process.clock_offset());
}

/// One reading of a loop that runs on.
struct LoopReading {
  int epoll_fd = -1;
  bool has_work = false;            ///< something is waiting for the loop to run
  std::optional<Instant> last_ran;  ///< no earlier than its last poll
  std::optional<std::uint64_t> iterations;
  std::optional<PollCounters> counters;  ///< where the runtime keeps its own, or its reader does
  /// It is a worker that sleeps outside its poll, as one does that waits to be handed work.
  bool is_parked = false;
  bool is_incomplete = false;  ///< the reader still seeks parts of the loop, and needs more readings
  /// Its counters take any sleep between two readings for a wait, unless a reading finds it elsewhere.
  bool is_wait_estimated = false;
};

struct LoopPlace {
  std::optional<trace::Phase> phase;  ///< never poll_wait, which the stack does not tell from poll
  Address run_frame;
};

struct NextTimer {
  Address callback;  ///< for LoopReader::read_callback
  trace::Duration delay{};
};

using QueueDepths = std::array<std::optional<std::uint64_t>, trace::queue_names.size()>;

/// Reads one loop from outside, without stopping its thread. read_stack and read_callback may run on a second
/// thread, beside any of the others but keepers, open_requests and tasks.
class LoopReader {
 public:
  virtual ~LoopReader() = default;
  virtual Address address() const = 0;
  /// Empty once the loop is gone.
  virtual std::optional<LoopReading> read() = 0;
  virtual LoopPlace place() = 0;
  /// What the program calls the loop's thread, which is not its main one. Empty if it has given it no name.
  virtual std::string thread_name() { return {}; }
  /// As for a Runtime, of which other loops need not.
  virtual bool needs_ebpf() const { return false; }
  /// Whether its phases were told apart without symbols, so that their order has to be checked.
  virtual bool are_phases_inferred() const { return false; }
  virtual QueueDepths depths() = 0;
  /// Whether a callback would run if the loop went on now. It is asked only of a loop that parks.
  virtual bool has_due_work() { return true; }
  /// A running total.
  virtual std::optional<std::uint64_t> microtasks_run() { return std::nullopt; }
  /// Fills in the counters that show which of its queues still move.
  virtual void read_progress(trace::StallSample& sample, bool is_new_stall) = 0;
  /// Of the loop's thread, which must stand still.
  virtual Snapshot snapshot(const cpu_registers& registers) = 0;
  /// It has no frames if the thread has woken meanwhile.
  virtual Snapshot snapshot_asleep(const Sleep& sleep) = 0;
  /// For a Snapshot. Empty unless the thread sleeps for its interpreter's global lock.
  virtual std::optional<GilWait> gil_wait(const Sleep& /*sleep*/) { return std::nullopt; }
  /// Names the frames of a snapshot of the loop's thread.
  virtual StackReading read_stack(const Snapshot& taken) = 0;
  /// By the snapshot's `phase_word`. Empty while the loop is not running.
  virtual std::optional<trace::Phase> phase_in(const Snapshot& /*taken*/) { return std::nullopt; }
  /// The timer that is due first, where the runtime reveals it.
  virtual std::optional<NextTimer> next_timer() { return std::nullopt; }
  /// The function that waits for the newest job, as `read_callback` takes it. Null if that is not known.
  virtual Address newest_job_callback() { return {}; }
  /// For a thread that stands still between two ticks, as `stack` shows: the next one's function, likewise.
  virtual Address next_tick(const Snapshot& /*taken*/, const trace::Stack& /*stack*/) { return {}; }
  /// One frame, or none if the function cannot be named.
  virtual StackReading read_callback(Address callback) = 0;
  /// What, other than a ready descriptor, keeps the poll from sleeping. Empty when there is nothing.
  virtual std::string what_keeps_it_awake() = 0;
  /// Empty where the runtime does not reveal them.
  virtual std::optional<std::vector<trace::Keeper>> keepers() { return std::nullopt; }
  /// The HTTP requests that it has begun and not answered, likewise.
  virtual std::optional<std::vector<trace::OpenRequest>> open_requests() { return std::nullopt; }
  /// The tasks that are not done, likewise.
  virtual std::optional<std::vector<trace::Task>> tasks() { return std::nullopt; }
  /// From now on, nothing of any request is read.
  virtual void ignore_requests() {}
  /// They may become known only some time after the loop does.
  virtual loop_addresses addresses() = 0;
};

/// One process's runtime.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual trace::ProcessFound describe() const = 0;
  /// False while a probe could still harm the process.
  virtual bool is_safe_to_probe() const { return true; }
  /// Whether the program only starts others, as a package manager does, so that its stalls are not the
  /// user's.
  virtual bool is_launcher() const { return false; }
  /// Whether every such program runs a loop on its main thread.
  virtual bool must_have_main_loop() const { return false; }
  /// Whether any other thread makes its loop as it starts, or never.
  virtual bool loops_start_with_threads() const { return false; }
  /// Whether any thread may begin a loop at any time, so that one can be held before it has been found.
  virtual bool loops_start_at_any_time() const { return false; }
  /// For such a runtime: the threads that run one now, if that is quick to tell. They are searched at once.
  virtual std::vector<pid_t> threads_with_loops(Instant /*now*/) { return {}; }
  /// Whether it is only the best guess so far, since the process may yet load a runtime that says more.
  virtual bool is_provisional() const { return false; }
  /// Whether only the kernel can tell that its loops poll.
  virtual bool needs_ebpf() const { return is_provisional(); }
  /// Does the slow reading that opening a loop needs. What a loop does before it is open is not recorded.
  virtual void read_layouts() {}

  /// Throws Error, with the reason, when this build cannot be probed.
  virtual std::vector<Probe> probes(trace::Detail detail) const = 0;
  /// Those that have become necessary since the last call, and that probes() gives from now on. Throws Error,
  /// with the reason, when it can be probed no longer.
  virtual std::vector<Probe> take_new_probes() { return {}; }
  /// Whether its probes are markers of its own, which announce each loop and every phase.
  virtual bool has_markers() const { return false; }
  /// Whether its loops count their own polls and waits, so that sampling them costs no other process.
  virtual bool keeps_counters() const { return false; }
  /// What the user loses when a loop counts no polls and no backend counts for it, with the way out.
  virtual std::string uncounted_polls_note() const { return {}; }

  /// The loop that the thread runs, if any.
  virtual std::unique_ptr<LoopReader> find_loop(pid_t tid) = 0;
  /// For a loop that a probe has already found.
  virtual std::unique_ptr<LoopReader> open_loop(pid_t tid, Address loop) = 0;
  /// Empty while there is no pool, or nothing new to say of it.
  virtual std::optional<trace::PoolSampled> read_pool(Instant now) = 0;
  /// Those that reading the pool has shown, for a pool whose jobs pass no probe.
  virtual std::vector<trace::JobOrigin> take_job_origins() { return {}; }

  virtual std::string job_kind(const job_facts& facts) = 0;
  /// For a record of its own probes that begins a callback.
  virtual std::string callback_name(const record& hit) = 0;
  /// What the user should know about things that cannot be seen, each given once. Any thread may call it.
  virtual std::vector<std::string> take_notes() = 0;
  /// Adds its own lines to `doctor`. `loop` is null if none is running.
  virtual void diagnose(std::span<const Probe> /*probes*/, LoopReader* /*loop*/,
                        std::vector<Diagnosis>& /*lines*/) {}
  /// Each stays parsed, for other processes too, as long as it is held.
  virtual std::vector<std::shared_ptr<const ElfFile>> files() const { return {}; }
};

}  // namespace loopscope::probes
