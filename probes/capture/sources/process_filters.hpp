#pragma once

#include <string>

#include "probes/capture/sources/process_search.hpp"

namespace loopscope::probes {

/// By whole command lines, as `pgrep -f` does, leaving out what has started loopscope. `pattern` is an
/// extended regular expression. Throws UsageError if it is none.
std::unique_ptr<ProcessFilter> filter_by_command_line(const std::string& pattern);

/// Those that have loaded the loop of a known runtime, whatever they are called.
std::unique_ptr<ProcessFilter> filter_by_symbols();

}  // namespace loopscope::probes
