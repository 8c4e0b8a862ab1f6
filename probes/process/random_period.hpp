#pragma once

#include <chrono>
#include <random>

namespace loopscope::probes {

/// From a half to one and a half times `mean`. At a fixed period, samples could keep step with a timer of the
/// target's, and always miss its callback or always hit it.
inline std::chrono::nanoseconds random_period(std::chrono::nanoseconds mean) {
  thread_local std::minstd_rand random(std::chrono::steady_clock::now().time_since_epoch().count());
  return mean / 2 +
         std::chrono::nanoseconds(std::uniform_int_distribution<std::int64_t>(0, mean.count())(random));
}

}  // namespace loopscope::probes
