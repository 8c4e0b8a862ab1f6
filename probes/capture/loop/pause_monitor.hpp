#pragma once

#include "probes/capture/loop/loop_context.hpp"

namespace loopscope::probes {

/// Notices a thread that is paused from outside while it waits. It runs no code before it stops, so its
/// probes and its counters take the pause for waiting.
class PauseMonitor {
 public:
  explicit PauseMonitor(LoopContext& context) : context_(context) {}

  /// For a loop that has not moved since the last reading.
  bool is_paused_in_poll(Instant now);
  /// Call it at each reading of a loop whose phases are timed. It sends the events.
  void update_timed(const LoopReading& reading, Instant now);

 private:
  LoopContext& context_;
  Instant next_check_;
  bool was_paused_ = false;
};

}  // namespace loopscope::probes
