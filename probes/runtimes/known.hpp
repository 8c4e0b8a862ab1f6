#pragma once

#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes {

/// Null when the process has loaded no runtime that is known. Runtimes are told by their symbols.
std::unique_ptr<Runtime> recognise(std::shared_ptr<Process> process);

/// For a sentence: "A, B or C".
std::string known_runtimes();

}  // namespace loopscope::probes
