#pragma once

#include "probes/runtimes/python/loop_thread.hpp"

namespace loopscope::probes::python {

/// Estimates the polls and the waits of asyncio's own loop from outside. It counts neither, and to count them
/// in the kernel's syscall tracepoints would slow a busy server by over 2%, and the rest of the host too.
///
/// Whether it has polled since the last reading is exact, so a stall is never one of chance.
class PollCounter {
 public:
  PollCounter(const LoopThread& thread, pid_t tid)
      : thread_(thread), objects_(thread.interpreter().objects()), tid_(tid) {}

  /// For a loop that runs. It sets the counters and `last_ran`.
  void update(Address loop, Address ready, LoopReading& reading);
  /// For one that does not.
  void pause(LoopReading& reading);

 private:
  void find_iteration_frame();
  Address local(Address place) const;
  /// How many polls there have been since the last reading.
  std::uint64_t count_polls(Address loop, Address ready, Instant now);
  void count_ready(int epoll_fd, std::uint64_t polls, trace::Duration span, Instant now);
  void count_waits(int epoll_fd, bool has_polled, trace::Duration span, Instant now);

  const LoopThread& thread_;
  Objects objects_;
  pid_t tid_;
  PollCounters counters_;
  std::optional<Instant> last_update_;

  python_frame iteration_{};  ///< of _run_once, which has the same address each time
  Address end_time_, ntodo_;  ///< its variables of those names
  std::optional<std::uint64_t> poll_mark_;
  std::uint64_t callbacks_ = 0;  ///< run so far
  std::uint64_t callbacks_per_poll_ = 1;
  Instant last_ran_;
  Instant last_readable_;

  trace::Duration runnable_{};  ///< the thread's total
  trace::Duration overcounted_{};
  bool sleeps_in_poll_ = true;  ///< as it did when it was last seen asleep
};

}  // namespace loopscope::probes::python
