#pragma once

#include "probes/process/live/procfs.hpp"
#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes::ptrace {

/// Stands in for the counters of a loop that keeps none, when there is no eBPF to count for it.
class PollEstimator {
 public:
  PollCounters update(trace::ThreadId thread, LoopReader& reader, const LoopReading& reading, Instant now);

 private:
  PollCounters counters_;
  std::optional<Instant> last_update_;
  std::optional<Instant> last_ran_;
  std::uint64_t iterations_ = 0;
  trace::Duration runnable_{};
};

}  // namespace loopscope::probes::ptrace
