#pragma once

#include <span>

#include "probes/runtimes/libuv/library.hpp"

namespace loopscope::probes::libuv {

/// Of these handles, those that keep their loop alive.
std::vector<trace::Keeper> keepers_among(const Library& library, std::span<const Address> handles);

/// Empty unless the handle is a timer that has been started, in a process that runs on.
std::optional<trace::Duration> time_until_due(const Process& process, Address handle);

}  // namespace loopscope::probes::libuv
