// What a process's arguments say of whose program it runs.
#pragma once

#include <filesystem>

#include "probes/process/process.hpp"

namespace loopscope::probes::node {

/// Whether they are a package manager's. It runs on Node, but its stalls are not the user's.
bool is_launcher(std::span<const std::string> arguments);

/// With its links resolved. Empty unless the arguments name a file to run.
std::filesystem::path entry_script(const Process& process);

/// Fills in the runner and the project's dependencies, if the entry script belongs to an installed package.
void find_runner(const Process& process, trace::ProcessFound& found);

}  // namespace loopscope::probes::node
