#pragma once

#include <algorithm>

#include "probes/process/time_source.hpp"

namespace loopscope::probes {

/// Spaces out the attempts at something that mostly succeeds early or never.
class Backoff {
 public:
  explicit Backoff(Instant first) : first_(first) {}

  /// True when it is time for another attempt.
  bool is_due(Instant now) {
    if (now < next_) return false;
    constexpr int age_per_wait = 8;
    next_ = now + std::min<trace::Duration>((now - first_) / age_per_wait, std::chrono::seconds(5));
    return true;
  }
  trace::Duration age(Instant now) const { return now - first_; }

 private:
  Instant first_;
  Instant next_;
};

}  // namespace loopscope::probes
