#pragma once

#include "probes/runtimes/native_runtime.hpp"

namespace loopscope::probes::bun_deno {

/// Bun, Deno, and the programs that they compile into one file.
std::unique_ptr<Runtime> recognise(const Program& program);

}  // namespace loopscope::probes::bun_deno
