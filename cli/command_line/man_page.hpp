#pragma once

#include <string>
#include <vector>

#include "cli/command_line/verb.hpp"

namespace loopscope::cli {

/// A subsection for each verb, which the build puts into packaging/loopscope.1.in.
std::string verbs_as_roff(const std::vector<Verb>& verbs);

}  // namespace loopscope::cli
