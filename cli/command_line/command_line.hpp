#pragma once

#include <string>
#include <vector>

#include "cli/command_line/verb.hpp"

namespace loopscope::cli {

/// Parses the words after the program's name and runs the verb that they name, or prints help or the
/// version. Returns the exit status; throws UsageError for a command line that makes no sense.
int run_command_line(const std::vector<Verb>& verbs, std::vector<std::string> words);

}  // namespace loopscope::cli
