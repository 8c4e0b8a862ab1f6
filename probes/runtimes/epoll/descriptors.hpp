// A process's epoll descriptors, as procfs shows them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace loopscope::probes::epoll {

bool is_epoll(pid_t pid, int fd);
std::vector<int> descriptors_of(pid_t pid);
/// The epoll descriptor that the thread is asleep on.
std::optional<int> awaited_by(pid_t pid, pid_t tid);

struct Watch {
  int fd = -1;
  std::uint64_t inode = 0;
  bool operator==(const Watch&) const = default;
};
/// The kernel locks the set while it lists it, so this is not for frequent use.
std::vector<Watch> watches_of(pid_t pid, int epoll_fd);
/// One that a loop keeps for life, and a passing wait has no use for: a listening socket, or a wake-up
/// channel.
std::optional<Watch> find_standing(pid_t pid, const std::vector<Watch>& watches);

}  // namespace loopscope::probes::epoll
