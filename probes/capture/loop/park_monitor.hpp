#pragma once

#include "probes/capture/loop/loop_context.hpp"

namespace loopscope::probes {

/// A pool's worker may wait for its next task on shared memory, and never return to its poll. For as long as
/// nothing is due on its loop, that is waiting too.
class ParkMonitor {
 public:
  explicit ParkMonitor(LoopContext& context) : context_(context) {}

  /// Sets the context's `is_parked`. Returns whether the thread has been parked since the last reading.
  bool update(const LoopReading& reading);
  /// The same for a loop whose phases are timed, which no probe tells of a park. So this sends the events.
  void update_timed(const LoopReading& reading, Instant now);
  bool has_ever_parked() const { return ever_parked_; }

 private:
  bool has_slept();
  bool has_parked_unseen();

  LoopContext& context_;
  bool ever_parked_ = false;
  std::optional<std::uint64_t> sleeps_;
  std::uint64_t stops_ = 0;
  std::optional<std::uint64_t> microtasks_, microtasks_at_park_;
};

}  // namespace loopscope::probes
