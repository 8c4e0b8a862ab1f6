#pragma once

#include "probes/backends/backend.hpp"

namespace loopscope::probes::bpf {

inline constexpr std::string_view name = "bpf";

/// Throws Error, with the fix.
std::unique_ptr<Backend> open();
bool diagnose(std::vector<Diagnosis>& lines);

}  // namespace loopscope::probes::bpf
