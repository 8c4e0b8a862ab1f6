// What probes cost on this host. It differs severalfold between CPUs, kernels and their mitigations.
#pragma once

#include "probes/backends/bpf/kernel.hpp"

namespace loopscope::probes::bpf {

/// Times probes on the tracer's own code. If they cannot be placed there, it gives typical figures.
ProbeCosts measure_hit_costs(const Kernel& kernel);
/// As in ProbeCosts.
trace::Duration fork_cost(std::span<const Probe> probes);

}  // namespace loopscope::probes::bpf
