#pragma once

#include <chrono>

namespace loopscope::probes {

/// Keeps a repeated look whose cost grows with the target to a set share of one CPU.
///
/// The tracer is blind while it rests, so chance must not lengthen a rest. The cost is therefore CPU time,
/// which leaves out being preempted, and the lesser of the last two, which leaves out filling a cache.
class DutyCycle {
 public:
  using Duration = std::chrono::nanoseconds;
  using Instant = std::chrono::steady_clock::time_point;

  /// One look, from its construction to its end.
  class Run {
   public:
    Run(DutyCycle& pace, Instant now);
    ~Run();
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;

   private:
    DutyCycle& pace_;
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
  bool has_looked() const { return next_ != Instant{}; }
  void end_rest() { next_ = {}; }
  void charge(Instant began, Duration cost);

 private:
  Rest rest_;
  Duration last_cost_{};
  Instant next_;
};

}  // namespace loopscope::probes
