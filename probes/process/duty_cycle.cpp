#include "probes/process/duty_cycle.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

namespace loopscope::probes {
namespace {

DutyCycle::Duration own_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + DutyCycle::Duration(time.tv_nsec);
}

}  // namespace

DutyCycle::Run::Run(DutyCycle& pace, Instant now) : pace_(pace), began_(now), cpu_before_(own_cpu_time()) {}

DutyCycle::Run::~Run() { pace_.charge(began_, own_cpu_time() - cpu_before_); }

void DutyCycle::charge(Instant began, Duration cost) {
  const Duration before = std::exchange(last_cost_, cost);
  next_ = began + std::clamp(std::min(before, cost) * rest_.per_cost, rest_.least, rest_.most);
}

}  // namespace loopscope::probes
