#pragma once

#include "trace/analysis/detectors/stack_evidence.hpp"
#include "trace/analysis/detectors/stall_evidence.hpp"
#include "trace/analysis/report.hpp"

namespace loopscope::trace {

bool is_mostly_asleep(const std::optional<TimeSplit>& time, Duration length);
bool is_kept_from_gil(const std::optional<TimeSplit>& time, Duration threshold);

/// The main cause of a stall whose duration, split of time and origin are filled in.
FindingKind judge_stall(const Finding& stall, const StallEvidence& evidence, const StackEvidence& stacks,
                        Duration threshold);

}  // namespace loopscope::trace
