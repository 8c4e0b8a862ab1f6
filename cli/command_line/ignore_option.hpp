#pragma once

#include "cli/command_line/verb.hpp"
#include "trace/analysis/gate/ignore_list.hpp"

namespace loopscope::cli {

/// Its handler points to `list`.
inline Option ignore_option(trace::IgnoreList& list) {
  return {.flags = "--ignore",
          .value_name = "PATTERN",
          .help =
              "Set aside, and count, findings whose kind, function, file or package matches this regular "
              "expression",
          .handle = [&list](const std::string& pattern) { list.add(pattern); },
          .repeats = true};
}

}  // namespace loopscope::cli
