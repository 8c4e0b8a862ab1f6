#pragma once

#include <filesystem>

#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes {

/// Null when the process has loaded no runtime that is known. Runtimes are told by their symbols.
std::unique_ptr<Runtime> recognise(std::shared_ptr<Process> process);

/// Whether the file holds a loop that can be traced at no cost to other processes.
bool holds_loop(const ElfFile& file);

/// The file that an interpreter has been given to run, or an empty path.
std::filesystem::path script_of(const Process& process);

/// For a sentence: "A, B or C".
std::string known_runtimes();

}  // namespace loopscope::probes
