#pragma once

#include <span>

#include "probes/runtimes/node/environment.hpp"
#include "probes/runtimes/node/http/express_routes.hpp"
#include "trace/inspection.hpp"

namespace loopscope::probes::node {

/// The requests in flight on the connections among a loop's handles, the oldest first. The process need not
/// stand still.
std::vector<trace::OpenRequest> read_open_requests(Process& process, const Build& build,
                                                   const Environment& environment, ExpressRoutes& routes,
                                                   std::span<const Address> handles);

}  // namespace loopscope::probes::node
