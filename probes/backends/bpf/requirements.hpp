// What the probes need. Each check gives what it found, or throws Error with the fix.
#pragma once

#include <string>

namespace loopscope::probes::bpf {

std::string check_privilege();
std::string check_btf();
/// Advice only: distributions carry features back to older versions, so the probes are tried regardless.
std::string check_kernel_version();

}  // namespace loopscope::probes::bpf
