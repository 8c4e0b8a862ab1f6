// What the tracer needs to know of a kind of program. Each runtime that it can trace implements this.
#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "probes/process/modules.hpp"
#include "probes/runtimes/libuv/job_facts.h"
#include "probes/runtimes/site.h"
#include "probes/runtimes/stacks/native_frames.hpp"
#include "probes/runtimes/stacks/stack_reading.hpp"
#include "trace/inspection.hpp"

namespace loopscope::probes {

/// CLOCK_MONOTONIC, which the eBPF programs and libuv use too.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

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

/// One look at a loop that runs on.
struct LoopReading {
  int epoll_fd = -1;
  bool has_work = false;            ///< something is waiting for the loop to run
  std::optional<Instant> last_ran;  ///< no earlier than its last poll
  std::optional<std::uint64_t> iterations;
  std::optional<PollCounters> counters;  ///< where the runtime keeps its own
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
/// thread, beside any of the others but keepers.
class LoopReader {
 public:
  virtual ~LoopReader() = default;
  virtual Address address() const = 0;
  /// Empty once the loop is gone.
  virtual std::optional<LoopReading> read() = 0;
  virtual LoopPlace place() = 0;
  /// Whether its phases were told apart without symbols, so that their order has to be checked.
  virtual bool are_phases_inferred() const { return false; }
  virtual QueueDepths depths() = 0;
  /// Fills in the marks that show which jobs are turning over.
  virtual void read_marks(trace::StallSample& sample, bool is_new_stall) = 0;
  /// Names the frames of a snapshot of the loop's thread.
  virtual StackReading read_stack(const Snapshot& taken) = 0;
  /// By the snapshot's `phase_word`. Empty while the loop is not running.
  virtual std::optional<trace::Phase> phase_in(const Snapshot& /*taken*/) { return std::nullopt; }
  /// The timer that is due first, where the runtime reveals it.
  virtual std::optional<NextTimer> next_timer() { return std::nullopt; }
  /// The function that waits for the newest job, as `read_callback` takes it. Null if that is not known.
  virtual Address newest_job_callback() { return {}; }
  /// One frame, or none if the function cannot be named.
  virtual StackReading read_callback(Address /*callback*/) { return {}; }
  /// What, other than a ready descriptor, keeps the poll from sleeping. Empty when there is nothing.
  virtual std::string wakeful_handle() = 0;
  /// Empty where the runtime does not reveal them.
  virtual std::optional<std::vector<trace::Keeper>> keepers() { return std::nullopt; }
  /// They may become known only some time after the loop does.
  virtual loop_addresses addresses() = 0;
};

/// A process, as it is read from outside.
struct ProcessView {
  pid_t pid = 0;
  std::unique_ptr<Memory> memory;
  std::unique_ptr<Modules> modules;
};

/// One process's runtime.
class Runtime {
 public:
  /// `all_runtime` is a file that holds none of the user's code, or null.
  Runtime(ProcessView process, const Module* all_runtime)
      : process_(std::move(process)), native_frames_(*process_.modules, all_runtime) {}
  virtual ~Runtime() = default;

  pid_t pid() const { return process_.pid; }
  const Memory& memory() const { return *process_.memory; }
  Modules& modules() const { return *process_.modules; }
  NativeFrames& native_frames() { return native_frames_; }

  virtual trace::ProcessFound describe() const = 0;
  /// False while a probe could still harm the process.
  virtual bool is_safe_to_probe() const = 0;
  /// Does the slow reading that opening a loop needs. What a loop does before it is open is not recorded.
  virtual void read_layouts() {}
  /// Whether it is only the best guess so far, since the process may yet load a runtime that says more.
  virtual bool is_provisional() const { return false; }
  /// Whether its probes report each poll, so that the syscall tracepoints need not.
  virtual bool marks_polls() const { return false; }
  /// Throws Error, with the reason, when this build cannot be probed.
  virtual std::vector<Probe> probes(trace::Detail detail) const = 0;

  /// The loop that the thread runs, if any.
  virtual std::unique_ptr<LoopReader> find_loop(pid_t tid) = 0;
  /// For a loop that a probe has already found.
  virtual std::unique_ptr<LoopReader> open_loop(pid_t tid, Address loop) = 0;
  /// Empty while there is no pool, or nothing new to say of it.
  virtual std::optional<trace::PoolSampled> read_pool(Instant now) = 0;

  virtual std::string job_kind(const job_facts& facts) { return modules().literal_at({facts.literal_kind}); }
  /// The name of a function, or of another object with a symbol.
  std::string callback_name(Address function);
  /// What the user should know about things that cannot be seen, each given once. Any thread may call these.
  std::vector<std::string> take_notes();
  void note_once(const std::string& text);

 private:
  ProcessView process_;
  NativeFrames native_frames_;
  std::map<Address, std::string> names_;
  std::mutex notes_mutex_;
  std::vector<std::string> notes_;
  std::set<std::string> noted_;
};

/// Null when the process has loaded no runtime that is known. Runtimes are told by their symbols.
std::unique_ptr<Runtime> recognise(pid_t pid);
std::unique_ptr<Runtime> recognise(ProcessView process);

}  // namespace loopscope::probes
