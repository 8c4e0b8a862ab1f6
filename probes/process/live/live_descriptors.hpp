#pragma once

#include "probes/process/process.hpp"

namespace loopscope::probes {

/// A running process's descriptors, as procfs shows them.
class LiveDescriptors final : public Descriptors {
 public:
  explicit LiveDescriptors(pid_t pid) : pid_(pid) {}

  std::string describe(int fd) override;
  std::function<std::string(int)> describer() override;
  std::vector<int> list(std::size_t limit) override;
  std::string link_of(int fd) override;
  std::vector<EpollEntry> epoll_entries(int fd) override;
  std::set<std::uint64_t> listening_sockets() override;
  bool has_input(std::span<const int> fds) override;

 private:
  pid_t pid_;
  /// By number and link. Each loop of the process tends to ask about one descriptor time and again.
  std::map<std::pair<int, std::string>, std::string> described_;
};

}  // namespace loopscope::probes
