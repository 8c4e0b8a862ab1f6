// The summary and the advice of each finding.
#pragma once

#include <string_view>

#include "trace/analysis/detectors/stall_evidence.hpp"
#include "trace/analysis/report.hpp"

namespace loopscope::trace {

void word_stall(Finding& finding, const StallEvidence& evidence, std::string_view runtime);
void word_spin(Finding& finding, const SpinEvidence& evidence, Duration cpu_time, std::string_view runtime);
void word_saturation(Finding& finding, const PoolEvidence& evidence, std::string_view runtime);
void word_overload(Finding& finding, const LoadEvidence& evidence, std::string_view runtime);
/// The note on a loop that is woken `rate` times a second. Unless `is_callback`, the function is only the one
/// that most samples had.
std::string word_wakeups(ThreadId thread, Waker waker, double rate, const std::optional<Frame>& function,
                         bool is_callback);

}  // namespace loopscope::trace
