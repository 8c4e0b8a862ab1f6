#pragma once

#include <filesystem>

#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes {

/// Null when the process has loaded no runtime that is known. Runtimes are told by their symbols.
std::unique_ptr<Runtime> recognise(std::shared_ptr<Process> process);

/// Whether the file holds a loop that probes can time. To trace any other costs the whole host.
bool holds_loop(const ElfFile& file);

/// The file that an interpreter has been given to run, or an empty path.
std::filesystem::path script_of(const Process& process);

/// For a sentence: "A, B or C".
std::string known_runtimes();

}  // namespace loopscope::probes
