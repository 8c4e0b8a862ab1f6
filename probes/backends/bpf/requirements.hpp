// What the probes need. Each check gives what it found, or throws Error with the fix.
#pragma once

#include <string>

namespace loopscope::probes::bpf {

std::string check_privilege();
std::string check_btf();
std::string check_descriptors();
/// It decides nothing: distributions carry features back to older versions, so each is tried.
std::string kernel_release();

/// The cause and the fix, for a program that does not load or attach.
std::string bpf_failure(std::string_view action, int error);
/// The same for a CPU clock.
std::string clock_failure(int error);
/// Whether a perf event has failed for want of a privilege, or by a seccomp profile.
bool is_refusal(int error);

}  // namespace loopscope::probes::bpf
