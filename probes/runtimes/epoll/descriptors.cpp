#include "probes/runtimes/epoll/descriptors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace loopscope::probes::epoll {
namespace {

/// procfs does not name a peer, but socketpair makes its two sockets in a row.
bool is_half_of_own_pair(Descriptors& descriptors, const EpollEntry& entry) {
  return descriptors.link_of(entry.fd + 1) == fmt::format("socket:[{}]", entry.inode + 1) ||
         descriptors.link_of(entry.fd - 1) == fmt::format("socket:[{}]", entry.inode - 1);
}

}  // namespace

std::optional<EpollEntry> find_standing(Descriptors& descriptors, const std::vector<EpollEntry>& entries) {
  constexpr std::size_t max_examined = 256;
  std::optional<std::set<std::uint64_t>> listening;
  for (const EpollEntry& entry : std::span(entries).first(std::min(entries.size(), max_examined))) {
    const std::string link = descriptors.link_of(entry.fd);
    if (link == "anon_inode:[eventfd]" || link == "anon_inode:[signalfd]") return entry;
    if (!link.starts_with("socket:")) continue;
    if (is_half_of_own_pair(descriptors, entry)) return entry;
    if (!listening) listening = descriptors.listening_sockets();
    if (listening->contains(entry.inode)) return entry;
  }
  return std::nullopt;
}

}  // namespace loopscope::probes::epoll
