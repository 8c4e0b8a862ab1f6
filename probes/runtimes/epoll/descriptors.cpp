#include "probes/runtimes/epoll/descriptors.hpp"

#include <fmt/core.h>
#include <sys/epoll.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <set>
#include <span>

#include "probes/arch/cpu.h"
#include "probes/process/live/procfs.hpp"

namespace loopscope::probes::epoll {
namespace {

std::string target_of(pid_t pid, int fd) {
  std::error_code closed;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", pid, fd), closed);
}

// NOLINTBEGIN(cert-err34-c): the kernel writes these numbers.
std::set<std::uint64_t> listening_sockets(pid_t pid) {
  constexpr unsigned tcp_listening = 0x0a;
  constexpr unsigned unix_accepting = 0x10000;
  std::set<std::uint64_t> inodes;
  std::string line;
  unsigned state = 0;
  std::uint64_t inode = 0;
  for (const char* name : {"tcp", "tcp6"}) {
    std::ifstream table(fmt::format("/proc/{}/net/{}", pid, name));
    while (std::getline(table, line)) {
      if (std::sscanf(line.c_str(), "%*s %*s %*s %x %*s %*s %*s %*s %*s %" SCNu64, &state, &inode) != 2)
        continue;
      // Listeners come first, and the rest may be very long.
      if (state != tcp_listening) break;
      inodes.insert(inode);
    }
  }
  std::ifstream table(fmt::format("/proc/{}/net/unix", pid));
  while (std::getline(table, line)) {
    if (std::sscanf(line.c_str(), "%*s %*s %*s %x %*s %*s %" SCNu64, &state, &inode) == 2 &&
        state == unix_accepting)
      inodes.insert(inode);
  }
  return inodes;
}

std::optional<Watch> parse_watch(const std::string& line) {
  Watch watch;
  unsigned events = 0;
  const int fields = std::sscanf(line.c_str(), "tfd: %d events: %x data: %*x pos:%*d ino:%" SCNx64, &watch.fd,
                                 &events, &watch.inode);
  // A one-shot watch that has fired is still listed.
  return fields == 3 && (events & (EPOLLIN | EPOLLOUT | EPOLLPRI)) != 0 ? std::optional(watch) : std::nullopt;
}
// NOLINTEND(cert-err34-c)

/// procfs does not name a peer, but socketpair makes its two sockets in a row.
bool is_half_of_own_pair(pid_t pid, const Watch& watch) {
  return target_of(pid, watch.fd + 1) == fmt::format("socket:[{}]", watch.inode + 1) ||
         target_of(pid, watch.fd - 1) == fmt::format("socket:[{}]", watch.inode - 1);
}

}  // namespace

bool is_epoll(pid_t pid, int fd) { return target_of(pid, fd) == "anon_inode:[eventpoll]"; }

std::vector<int> descriptors_of(pid_t pid) {
  // Loops are made before their connections, of which there may be a million.
  constexpr int max_examined = 1024;
  std::vector<int> found;
  std::error_code gone;
  std::filesystem::directory_iterator each(fmt::format("/proc/{}/fd", pid), gone);
  for (int examined = 0; each != end(each) && examined < max_examined; each.increment(gone), ++examined) {
    const int fd = std::stoi(each->path().filename());
    if (is_epoll(pid, fd)) found.push_back(fd);
  }
  return found;
}

std::optional<int> awaited_by(pid_t pid, pid_t tid) {
  const auto sleep = sleep_of({pid, tid});
  if (!sleep || !cpu_is_epoll_wait(sleep->syscall)) return std::nullopt;
  return static_cast<int>(sleep->arguments[0]);
}

std::vector<Watch> watches_of(pid_t pid, int epoll_fd) {
  std::vector<Watch> watches;
  std::ifstream list(fmt::format("/proc/{}/fdinfo/{}", pid, epoll_fd));
  for (std::string line; std::getline(list, line);) {
    if (const auto watch = parse_watch(line)) watches.push_back(*watch);
  }
  std::ranges::sort(watches, {}, &Watch::fd);
  return watches;
}

std::optional<Watch> find_standing(pid_t pid, const std::vector<Watch>& watches) {
  constexpr std::size_t max_examined = 256;
  std::optional<std::set<std::uint64_t>> listening;
  for (const Watch& watch : std::span(watches).first(std::min(watches.size(), max_examined))) {
    const std::string target = target_of(pid, watch.fd);
    if (target == "anon_inode:[eventfd]" || target == "anon_inode:[signalfd]") return watch;
    if (!target.starts_with("socket:")) continue;
    if (is_half_of_own_pair(pid, watch)) return watch;
    if (!listening) listening = listening_sockets(pid);
    if (listening->contains(watch.inode)) return watch;
  }
  return std::nullopt;
}

}  // namespace loopscope::probes::epoll
