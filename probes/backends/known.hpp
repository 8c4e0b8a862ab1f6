#pragma once

#include "probes/backends/backend.hpp"

namespace loopscope::probes {

/// The best first.
std::vector<std::string_view> backend_names();
/// Without a name, the best that works here. Throws Error, with the fix.
std::unique_ptr<Backend> open_backend(std::string_view name);
/// Adds the lines of each, up to the first that works here.
void diagnose_backends(std::vector<Diagnosis>& lines);

}  // namespace loopscope::probes
