#pragma once

#include <sys/types.h>

#include <string>

namespace loopscope::probes {

/// Puts a process's descriptors into words, such as "file /etc/hosts" or "TCP socket to 127.0.0.1:5432".
class DescriptorNames {
 public:
  explicit DescriptorNames(pid_t pid) : pid_(pid) {}
  /// Empty when it is not open.
  std::string describe(int fd);

 private:
  pid_t pid_;
  /// The socket tables can be long, so the last answer is kept.
  std::string last_socket_;
  std::string last_description_;
};

}  // namespace loopscope::probes
