#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

namespace loopscope::probes {

/// Puts a process's descriptors into words, such as "file /etc/hosts" or "TCP socket to 127.0.0.1:5432".
/// It reads the kernel's tables of sockets once, so it serves one look.
class DescriptorTable {
 public:
  explicit DescriptorTable(pid_t pid) : pid_(pid) {}
  /// Empty when it is not open.
  std::string describe(int fd);

 private:
  pid_t pid_;
  std::optional<std::map<std::string, std::string>> sockets_;  ///< by the text of their links
};

/// The same, for one descriptor after another over any length of time.
class DescriptorNames {
 public:
  explicit DescriptorNames(pid_t pid) : pid_(pid) {}
  std::string describe(int fd);

 private:
  pid_t pid_;
  /// The socket tables can be long, so the last answer is kept.
  std::pair<int, std::string> last_link_;
  std::string last_description_;
};

}  // namespace loopscope::probes
