#pragma once

#include "probes/process/live/procfs.hpp"
#include "probes/process/time_source.hpp"

namespace loopscope::probes::ptrace {

/// A stop makes a long read or write return early, with a short count. The kernel does not show whether a
/// running thread is in one, so this goes by what the thread has done lately.
class ShortIoGuard {
 public:
  explicit ShortIoGuard(trace::ThreadId thread)
      : thread_(thread), older_(ticks()), newer_(older_), sleeps_(sleep_count_of(thread).value_or(0)) {}

  /// Checks once. False for a thread that sleeps, is stopped or has gone.
  bool is_running();
  /// The answer goes stale in microseconds. A loop that spins is known to spend its kernel time on polls.
  bool may_be_under_way(bool is_spinning);
  /// Whether a check has lately found it asleep in a read or a write.
  bool has_slept_in_one_lately() const;
  /// The kernel counts a stop as a sleep.
  void note_stop() { ++sleeps_; }

 private:
  struct Ticks {
    Instant at;
    std::uint64_t user = 0;
    std::uint64_t system = 0;
  };
  Ticks ticks() const;
  bool is_mostly_in_kernel();
  bool has_slept();
  bool has_suspicious_sleeps();

  trace::ThreadId thread_;
  Ticks older_;
  Ticks newer_;
  std::uint64_t sleeps_;
  int checks_with_sleeps_ = 0;  ///< in a row
  std::optional<Instant> last_transfer_;
  bool was_seen_asleep_ = false;
};

}  // namespace loopscope::probes::ptrace
