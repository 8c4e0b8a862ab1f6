#pragma once

#include <chrono>

#include "trace/event.hpp"

namespace loopscope::probes {

using Instant = std::chrono::steady_clock::time_point;

/// The kernel's own CLOCK_MONOTONIC, which the eBPF programs use. A time namespace does not move it.
struct Clock {
  /// How far the tracer's time namespace is ahead. It is set before any thread starts.
  inline static trace::Duration own_offset{};
  static Instant now() { return std::chrono::steady_clock::now() - own_offset; }
};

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
