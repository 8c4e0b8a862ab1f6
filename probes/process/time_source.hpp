#pragma once

#include <chrono>

#include "trace/event.hpp"

namespace loopscope::probes {

/// CLOCK_MONOTONIC, which the eBPF programs and the loops use too.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

/// Capture reads the time only through this, so that a run can be replayed.
class TimeSource {
 public:
  virtual ~TimeSource() = default;
  virtual Instant now() const { return Clock::now(); }
  /// Of the calling thread.
  virtual trace::Duration own_cpu_time() const;
};

inline const TimeSource real_time;

}  // namespace loopscope::probes
