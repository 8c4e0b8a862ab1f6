#pragma once

#include "probes/runtimes/native_runtime.hpp"

namespace loopscope::probes::python {

/// Whether the file holds asyncio's native part.
bool is_in(const ElfFile& file);
/// Null until the program has turned to asyncio, and for a Python whose layout is not known. The runtimes
/// that come later in the list then have it.
std::unique_ptr<Runtime> recognise(const Program& program);

}  // namespace loopscope::probes::python
