#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

#include "probes/process/duty_cycle.hpp"
#include "trace/pattern.hpp"

namespace loopscope::probes {

/// Selects processes by their command lines, as `pgrep -f` does.
class ProcessPattern {
 public:
  /// An extended regular expression. Throws UsageError if it is none.
  explicit ProcessPattern(const std::string& pattern);

  /// Those that match, other than loopscope and what started it. Empty when it is too soon to search again.
  std::vector<pid_t> search();

 private:
  trace::Pattern pattern_;
  std::vector<pid_t> ancestors_;
  DutyCycle searches_{
      {.per_cost = 200, .least = std::chrono::milliseconds(250), .most = std::chrono::seconds(5)}};
};

}  // namespace loopscope::probes
