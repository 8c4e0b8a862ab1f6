#pragma once

#include "probes/process/duty_cycle.hpp"
#include "probes/process/process.hpp"

namespace loopscope::probes {

/// A running process's descriptors, as procfs shows them.
class LiveDescriptors final : public Descriptors {
 public:
  LiveDescriptors(pid_t pid, const Descriptor& pidfd) : pid_(pid), pidfd_(pidfd) {}

  std::string describe(int fd) override;
  std::function<std::string(int)> describer() override;
  std::function<std::optional<TcpState>(int)> tcp_states() override;
  std::vector<int> list(std::size_t limit) override;
  std::string link_of(int fd) override;
  std::vector<EpollEntry> epoll_entries(int fd) override;
  std::set<std::uint64_t> listening_sockets() override;
  std::optional<bool> is_readable(int fd) override;
  bool has_input(std::span<const int> fds) override;

 private:
  pid_t pid_;
  const Descriptor& pidfd_;
  /// The kernel walks all of the host's connections to list them, which takes milliseconds.
  DutyCycle socket_listings_{{.per_cost = 100}};
  std::set<std::string> sockets_with_input_;  ///< their links, at the last of those
  /// By number and link. Each loop of the process tends to ask about one descriptor time and again.
  std::map<std::pair<int, std::string>, std::string> described_;
};

}  // namespace loopscope::probes
