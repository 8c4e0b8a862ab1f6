#pragma once

#include <string>
#include <string_view>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// What a sentence calls the culprit, whose place the report gives just above.
inline std::string_view subject_of(const Frame& culprit) {
  return culprit.function.empty() ? "that function" : std::string_view(culprit.function);
}

/// What to do about a finding whose evidence is filled in, in the terms of the runtime that it came from.
std::string advice_for(const Finding& finding, std::string_view runtime);

}  // namespace loopscope::trace
