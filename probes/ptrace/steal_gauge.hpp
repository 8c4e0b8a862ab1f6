#pragma once

#include <sched.h>

#include <istream>

#include "probes/runtime.hpp"

namespace loopscope::probes::ptrace {

/// How some CPUs have spent their time since boot.
struct CpuUse {
  trace::Duration worked{};
  trace::Duration idle{};
  trace::Duration stolen{};  ///< a virtual CPU could have run, but its host ran something else
};

/// `stat` has the form of /proc/stat.
CpuUse use_of(const cpu_set_t& cpus, std::istream& stat);
CpuUse use_of_own_cpus();

/// Fits the stops to how busy a virtual machine's host is.
class StealGauge {
 public:
  StealGauge(Instant now, const CpuUse& use) : began_(now), read_at_(now), use_(use) {}

  /// The kernel counts in hundredths of a second, so readings must be well apart.
  bool is_due(Instant now) const { return now - read_at_ >= std::chrono::milliseconds(100); }
  void note(Instant now, const CpuUse& use);
  /// A StandIn is worth having while the host is busy, and this machine has a CPU to spare. With none to
  /// spare, no CPU halts anyway, and a thread of the lowest priority can hold up an exit for seconds. A host
  /// that takes over a third of the time has no CPU to spare itself, and a stand-in lengthens stops.
  bool wants_stand_in() const { return has_spare_cpu_ && read_at_ < busy_until_ && stolen_share_ < 1.0 / 3; }
  /// The busier the host, the longer each stop, so they are spaced out lest they lengthen the stall itself.
  trace::Duration least_time_between_stops() const;

 private:
  Instant began_;
  Instant read_at_;
  CpuUse use_;
  Instant busy_until_;
  double stolen_share_ = 0;  ///< of the time that the CPUs had work, over about the last second
  bool has_spare_cpu_ = false;
};

}  // namespace loopscope::probes::ptrace
