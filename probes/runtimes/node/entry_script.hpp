// What a process's arguments say of whose program it runs.
#pragma once

#include "probes/process/process.hpp"

namespace loopscope::probes::node {

/// Whether they are a package manager's. It runs on Node, but its stalls are not the user's.
bool is_launcher(std::span<const std::string> arguments);

/// Fills in the runner and the project's dependencies, if the entry script belongs to an installed package.
void find_runner(const Process& process, trace::ProcessFound& found);

}  // namespace loopscope::probes::node
