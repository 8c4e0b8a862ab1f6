#pragma once

#include "probes/process/time_source.hpp"

namespace loopscope::probes {

/// Keeps repeated work whose cost grows with the target to a set share of one CPU.
///
/// The tracer is blind while it rests, so chance must not lengthen a rest. The cost is therefore CPU time,
/// which leaves out being preempted, and the lesser of the last two, which leaves out filling a cache.
class DutyCycle {
 public:
  using Duration = std::chrono::nanoseconds;

  /// One run of the work, from its construction to its end.
  class Run {
   public:
    Run(DutyCycle& pace, Instant now, const TimeSource& time = real_time);
    ~Run();
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;

   private:
    DutyCycle& pace_;
    const TimeSource& time_;
    Instant began_;
    Duration cpu_before_;
  };

  struct Rest {
    int per_cost = 0;
    Duration least{};
    Duration most = Duration::max();
  };

  explicit DutyCycle(Rest rest) : rest_(rest) {}

  bool is_due(Instant now) const { return now >= next_; }
  bool has_run() const { return next_ != Instant{}; }
  void end_rest() { next_ = {}; }
  void charge(Instant began, Duration cost);

 private:
  Rest rest_;
  Duration last_cost_{};
  Instant next_;
};

}  // namespace loopscope::probes
