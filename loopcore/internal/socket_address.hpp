#pragma once

#include <sys/socket.h>

#include "loopcore/internal/system.hpp"
#include "loopcore/stream.hpp"

namespace loopcore::detail {

class SocketAddress {
 public:
  SocketAddress(const sockaddr* address, socklen_t size);
  static SocketAddress of(const Endpoint& endpoint);
  static SocketAddress of_path(const std::string& path);
  static SocketAddress of_socket(int fd, decltype(getsockname)& query);

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t size() const { return size_; }
  /// Empty for a Unix socket.
  Endpoint endpoint() const;
  /// A non-blocking stream socket of this family.
  Fd open_socket() const;

 private:
  sockaddr_storage storage_{};
  socklen_t size_;
};

}  // namespace loopcore::detail
