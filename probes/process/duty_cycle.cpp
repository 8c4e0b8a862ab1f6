#include "probes/process/duty_cycle.hpp"

#include <algorithm>
#include <utility>

namespace loopscope::probes {

DutyCycle::Run::Run(DutyCycle& pace, Instant now, const TimeSource& time)
    : pace_(pace), time_(time), began_(now), cpu_before_(time.own_cpu_time()) {}

DutyCycle::Run::~Run() { pace_.charge(began_, time_.own_cpu_time() - cpu_before_); }

void DutyCycle::charge(Instant began, Duration cost) {
  const Duration before = std::exchange(last_cost_, cost);
  next_ = began + std::clamp(std::min(before, cost) * rest_.per_cost, rest_.least, rest_.most);
}

}  // namespace loopscope::probes
