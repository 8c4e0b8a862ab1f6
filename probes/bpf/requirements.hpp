#pragma once

namespace loopscope::probes::bpf {

/// Throws Error, with the fix, unless this process may load the probes on this kernel.
void check_requirements();

}  // namespace loopscope::probes::bpf
