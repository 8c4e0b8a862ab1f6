#pragma once

#include <string>
#include <vector>

#include "trace/analysis/report.hpp"

namespace loopscope::testing_support {

/// Each place where a figure of the report contradicts another, within the report or as its text prints it.
std::vector<std::string> disagreements_in(const trace::Report& report);

}  // namespace loopscope::testing_support
