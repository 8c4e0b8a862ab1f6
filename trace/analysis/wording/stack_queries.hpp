// Questions about a finding's stacks, for advice that depends on what was called.
#pragma once

#include <initializer_list>
#include <span>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// The frames that the culprit has called, the innermost first.
std::span<const Frame> callees_of(const Finding& finding);

/// Whether the frame is the runtime's, and has one of `parts` in its function's name.
bool is_runtime_function(const Frame& frame, std::initializer_list<std::string_view> parts);

/// Whether most of the finding's sampled time has a wanted frame on the stack.
bool is_mostly_within(const Finding& finding, bool (*is_wanted)(const Frame&));

}  // namespace loopscope::trace
