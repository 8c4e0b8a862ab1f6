// Chooses the instructions to probe. docs/internals/probes.md lists them.
#pragma once

#include <vector>

#include "probes/runtimes/libuv/run_function.hpp"
#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes::libuv {

std::vector<Probe> phase_probes(const Module& module, const Internals& internals, const RunFunction& run);
/// Moves the probes of the timers and idle phases to paths that only a phase with work takes, where it can.
void skip_empty_phases(const Module& module, const Internals& internals, std::vector<Probe>& probes);
/// Around each wait of a loop that measures its idle time. A poll that does not sleep passes neither.
/// Empty if that code is not understood.
std::vector<Probe> meter_probes(const Module& module, const Internals& internals);
/// Around each poll of the kernel. Empty if no such call is found.
std::vector<Probe> epoll_probes(const Module& module, const Internals& internals);
/// Empty unless every stage of a job can be seen.
std::vector<Probe> pool_probes(const Module& module, const Internals& internals);
std::vector<Probe> callback_probes(const Module& module, const Internals& internals, const RunFunction& run);

}  // namespace loopscope::probes::libuv
