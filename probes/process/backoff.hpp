#pragma once

#include <algorithm>

#include "probes/process/time_source.hpp"

namespace loopscope::probes {

/// Spaces out the attempts at something that mostly succeeds early or never.
class Backoff {
 public:
  struct Pace {
    int age_per_wait = 0;
    trace::Duration longest{};
  };

  explicit Backoff(Instant first, Pace pace = {8, std::chrono::seconds(5)}) : first_(first), pace_(pace) {}

  /// True when it is time for another attempt.
  bool is_due(Instant now) {
    if (now < next_) return false;
    next_ = now + std::min<trace::Duration>((now - first_) / pace_.age_per_wait, pace_.longest);
    return true;
  }
  bool has_run() const { return next_ != Instant{}; }
  trace::Duration age(Instant now) const { return now - first_; }

 private:
  Instant first_;
  Pace pace_;
  Instant next_;
};

}  // namespace loopscope::probes
