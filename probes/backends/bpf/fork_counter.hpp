#pragma once

#include "probes/backends/backend.hpp"

namespace loopscope::probes::bpf {

/// It counts none if the kernel refuses it. It is bound to the thread, so no other pays for it.
std::unique_ptr<ForkCounter> open_fork_counter(pid_t tid);

}  // namespace loopscope::probes::bpf
