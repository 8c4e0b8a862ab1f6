#pragma once

#include "probes/process/live/procfs.hpp"
#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes {

bool is_sleep_in_poll(const Sleep& sleep, int epoll_fd);
/// Whether the thread is asleep on this epoll descriptor now.
bool is_in_poll(trace::ThreadId thread, int epoll_fd);

/// Stands in for the counters of a loop that keeps none, when there is no eBPF to count for it.
class PollEstimator {
 public:
  PollCounters update(trace::ThreadId thread, LoopReader& reader, const LoopReading& reading, Instant now);

 private:
  PollCounters counters_;
  std::optional<Instant> last_look_;
  std::optional<Instant> last_ran_;
  std::uint64_t iterations_ = 0;
  trace::Duration runnable_{};
};

}  // namespace loopscope::probes
