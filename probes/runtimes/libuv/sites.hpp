// Chooses the instructions to probe. docs/probes.md lists them.
#pragma once

#include <vector>

#include "probes/runtimes/libuv/run_function.hpp"
#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes::libuv {

std::vector<Probe> phase_probes(const Module& module, const RunFunction& run);
/// Empty unless every stage of a job can be seen.
std::vector<Probe> pool_probes(const Module& module, const Internals& internals);
std::vector<Probe> callback_probes(const Module& module, const Internals& internals, const RunFunction& run);

}  // namespace loopscope::probes::libuv
