#pragma once

#include <string>
#include <string_view>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// What to do about a finding whose evidence is filled in, in the terms of the runtime that it came from.
std::string advice_for(const Finding& finding, std::string_view runtime);

}  // namespace loopscope::trace
