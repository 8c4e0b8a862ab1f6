#pragma once

#include "trace/analysis/report.hpp"
#include "trace/analysis/stall_evidence.hpp"

namespace loopscope::trace {

/// The main cause of a stall that was watched for `duration`.
FindingKind judge_stall(const StallEvidence& evidence, Duration duration);

}  // namespace loopscope::trace
