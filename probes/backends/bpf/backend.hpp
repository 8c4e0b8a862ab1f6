#pragma once

#include "probes/backends/backend.hpp"

namespace loopscope::probes::bpf {

inline constexpr std::string_view name = "bpf";

/// Throws Error, with the fix.
std::unique_ptr<Backend> open();
/// A kernel may allow eBPF and refuse this, as Debian's and Ubuntu's do without CAP_SYS_ADMIN.
bool may_sample_cpu_clock();
bool diagnose(std::vector<Diagnosis>& lines);

}  // namespace loopscope::probes::bpf
