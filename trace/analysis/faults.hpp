// Findings as a reader wants them: repeats together, and the worst first.
#pragma once

#include <vector>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// The findings of one kind that have the same culprit.
struct Fault {
  const Finding* worst = nullptr;  ///< one that is ongoing, else the longest
  std::uint64_t count = 0;
  Duration total{};
};

/// A stall before the loop first ran, which ended, and was no starvation by the program's own jobs.
bool is_slow_start(const Finding& finding);

/// Those that still go on lead, slow starts come last, and otherwise the order is by time lost.
std::vector<Fault> faults_in(const std::vector<Finding>& findings);

}  // namespace loopscope::trace
