#include "probes/pace.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

namespace loopscope::probes {
namespace {

Pace::Duration own_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Pace::Duration(time.tv_nsec);
}

}  // namespace

Pace::Look::Look(Pace& pace, Instant now) : pace_(pace), began_(now), cpu_before_(own_cpu_time()) {}

Pace::Look::~Look() { pace_.charge(began_, own_cpu_time() - cpu_before_); }

void Pace::charge(Instant began, Duration cost) {
  const Duration before = std::exchange(last_cost_, cost);
  next_ = began + std::clamp(std::min(before, cost) * rest_.per_cost, rest_.least, rest_.most);
}

}  // namespace loopscope::probes
