#pragma once

#include "probes/backends/backend.hpp"

namespace loopscope::probes::ptrace {

inline constexpr std::string_view name = "ptrace";

std::unique_ptr<Backend> open();
bool diagnose(std::vector<Diagnosis>& lines);

}  // namespace loopscope::probes::ptrace
