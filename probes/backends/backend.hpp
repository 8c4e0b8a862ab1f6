// How the tracer gets what cannot be read from outside: probes' records, polls, and running threads' stacks.
#pragma once

#include <functional>

#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes {

/// Where a loop's phases and polls come from.
enum class Timing : std::uint8_t { sampled, probes, markers };

struct SamplingOrder {
  enum class Purpose : std::uint8_t { profile, stall, spin };
  Purpose purpose = Purpose::profile;
  trace::Duration period{};  ///< on average
  bool is_idle = false;      ///< the loop has done nothing for seconds
};

struct TakenSnapshot {
  record head{};
  job_facts job{};              ///< that is being submitted, for RECORD_JOB_ORIGIN
  trace::Duration elapsed{};    ///< the thread's running time since its last snapshot
  trace::Duration cost{};       ///< what one like it takes from the thread
  bool is_waiting = false;      ///< the thread is on its way into or out of a poll that may sleep
  std::optional<int> ready_fd;  ///< the thread's poll has just returned this descriptor
  Snapshot snapshot;
};

using SnapshotReader = std::function<void(TakenSnapshot)>;
/// Gets the head of a record. The rest of it follows in memory, and is as long as its kind says.
using RecordReader = std::function<void(const record&)>;

/// An alarm comes before its thread has run for longer than this.
inline constexpr std::chrono::milliseconds alarm_delay(2);

/// A backend's work for one loop, which ends when this is destroyed.
class LoopChannel {
 public:
  virtual ~LoopChannel() = default;
  /// Says where a loop is that was found from outside, or whose records were lost. Throws Error.
  virtual void locate(Timing timing, Address loop, const LoopReading& reading, const LoopPlace& place) = 0;
  virtual void set_addresses(const loop_addresses& addresses) = 0;

  /// For a sampled loop that keeps no counters. `was_waiting` is as of the last call, or of locate.
  virtual PollCounters count_polls(LoopReader& reader, const LoopReading& reading, bool was_waiting,
                                   Instant now) = 0;
  /// What the loop's polls return may cost something to see, so ready_descriptor needs this on for a while.
  virtual void track_ready_descriptors(bool /*is_on*/) {}
  virtual std::optional<int> ready_descriptor() { return std::nullopt; }

  /// Call it at each reading. Snapshots come while the thread is on a CPU, and none without an order.
  virtual void sample(const std::optional<SamplingOrder>& order, Instant now) = 0;
  /// While the alarm is set, a RECORD_ALARM comes whenever the thread has run. False if it cannot be had,
  /// or kept, just now.
  virtual bool set_alarm() = 0;
  virtual void clear_alarm() = 0;
  /// Whether it now makes other processes pay for its work.
  virtual bool taxes_host() const { return false; }
  /// Odd while the backend has the thread stopped, and never the same again afterwards.
  virtual std::uint64_t stop_count() const { return 0; }
};

/// One process's probes, which go when this is destroyed.
class Attachment {
 public:
  virtual ~Attachment() = default;
};

/// What one process's probes take from it.
struct ProbeCosts {
  trace::Duration emulated_hit{};
  trace::Duration stepped_hit{};  ///< on an instruction that the kernel does not emulate
  /// A fork copies the page tables of a mapping that has ever held a probe, and skips those of other code.
  trace::Duration fork{};
};

/// Counts the processes that one thread starts, however briefly they live.
class ForkCounter {
 public:
  virtual ~ForkCounter() = default;
  /// Since the last call.
  virtual std::uint64_t take() { return 0; }
};

class Backend {
 public:
  struct Traits {
    std::string name;
    /// It places probes, and counts the polls of any loop exactly. Otherwise it only samples.
    bool can_probe = false;
    trace::Duration least_period{};  ///< that is worth its cost in a stall
  };

  virtual ~Backend() = default;
  virtual const Traits& traits() const = 0;

  /// Throws Error, with the reason.
  virtual std::unique_ptr<Attachment> attach(pid_t pid, std::span<const Probe> probes) = 0;
  virtual ProbeCosts costs_of(std::span<const Probe> /*probes*/) { return {}; }
  virtual std::unique_ptr<ForkCounter> count_forks(pid_t /*tid*/) { return std::make_unique<ForkCounter>(); }
  /// It must not outlive the backend, and a thread has one at a time.
  virtual std::unique_ptr<LoopChannel> open_channel(trace::ThreadId thread) = 0;

  /// Sleeps, and meanwhile passes on the snapshots that should not wait that long.
  virtual void wait(trace::Duration length, const SnapshotReader& reader) = 0;
  /// Sleeps too, but no longer than until a thread with an alarm has done more than go back to its wait.
  virtual void doze(trace::Duration /*length*/) {}
  virtual void read_snapshots(const SnapshotReader& reader) = 0;
  /// False if it stopped at `limit` records, with more to come.
  virtual bool read_records(const RecordReader& reader, std::size_t limit) = 0;
  /// Running totals.
  virtual std::uint64_t lost_records() const { return 0; }
  virtual std::uint64_t lost_snapshots() const = 0;
};

/// For under a second. A signal ends it early.
bool wait_until_readable(trace::Duration length, int descriptor);
/// For Backend::wait. It calls `read` whenever the descriptor is readable. A signal ends it early.
void wait_while_reading(trace::Duration length, int descriptor, const std::function<void()>& read);
/// For TakenSnapshot::is_waiting.
bool is_in_waiting_poll(const Snapshot& taken);

}  // namespace loopscope::probes
