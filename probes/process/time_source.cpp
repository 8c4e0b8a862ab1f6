#include "probes/process/time_source.hpp"

#include <ctime>

namespace loopscope::probes {

trace::Duration TimeSource::own_cpu_time() const {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + trace::Duration(time.tv_nsec);
}

}  // namespace loopscope::probes
