// What a process's epoll descriptors say of its loops.
#pragma once

#include "probes/process/process.hpp"

namespace loopscope::probes::epoll {

/// An entry that a loop keeps for life, and a passing wait has no use for: a listening socket, or a wake-up
/// channel.
std::optional<EpollEntry> find_standing(Descriptors& descriptors, const std::vector<EpollEntry>& entries);

}  // namespace loopscope::probes::epoll
