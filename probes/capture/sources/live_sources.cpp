#include "probes/capture/sources/live_sources.hpp"

#include "probes/backends/known.hpp"
#include "probes/process/live/live_host.hpp"
#include "probes/runtimes/known.hpp"

namespace loopscope::probes {

Sources live_sources(std::string_view backend) { return {live_host(), open_backend(backend), recognise}; }

}  // namespace loopscope::probes
