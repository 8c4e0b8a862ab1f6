#pragma once

#include <string>

#include "probes/runtimes/node/environment.hpp"

namespace loopscope::probes::node {

/// The `name` option of the Worker that runs this loop. Empty if it was given none.
std::string worker_name(const Memory& memory, const Build& build, Address loop);

}  // namespace loopscope::probes::node
