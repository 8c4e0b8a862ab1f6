// What a shell offers at Tab. The scripts in packaging/ ask here, so they know no verb and no option.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command_line/verb.hpp"

namespace loopscope::cli {

/// `words` follow the program's name, and the last is the one being typed. The answer's first line is one of:
///   files, folders  the shell completes a path
///   command N       the shell completes another command, which starts after N of the words
///   words           each further line is a candidate, perhaps with a tab and a description
/// For a word like --format=j, the answer is about what follows the equals sign.
std::string completion(const std::vector<Verb>& verbs, std::span<const std::string> words);

}  // namespace loopscope::cli
