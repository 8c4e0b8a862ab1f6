#include "loopcore/internal/socket_address.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/un.h>

#include <array>
#include <cstring>

namespace loopcore::detail {

SocketAddress::SocketAddress(const sockaddr* address, socklen_t size) : size_(size) {
  std::memcpy(&storage_, address, size);
}

SocketAddress SocketAddress::of(const Endpoint& endpoint) {
  std::string host = endpoint.host;
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host == "localhost") host = "127.0.0.1";
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (host.find('\0') != std::string::npos ||
      getaddrinfo(host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found) != 0) {
    throw std::system_error(std::make_error_code(std::errc::invalid_argument),
                            '"' + host + "\" is not an IP address; resolve a name with dns::lookup()");
  }
  const AtExit free([found] { freeaddrinfo(found); });
  return {found->ai_addr, found->ai_addrlen};
}

SocketAddress SocketAddress::of_path(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.find('\0') != std::string::npos)
    fail(std::make_error_code(std::errc::invalid_argument), "use a path that is empty or holds a null byte");
  if (path.size() >= sizeof address.sun_path)
    fail(std::make_error_code(std::errc::filename_too_long), "use more than 107 bytes for the socket", path);
  path.copy(address.sun_path, path.size());
  return {reinterpret_cast<const sockaddr*>(&address), sizeof address};
}

SocketAddress SocketAddress::of_socket(int fd, decltype(getsockname)& query) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  checked(query(fd, reinterpret_cast<sockaddr*>(&storage), &size), "get the address of a socket");
  return {reinterpret_cast<const sockaddr*>(&storage), size};
}

Endpoint SocketAddress::endpoint() const {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (storage_.ss_family == AF_UNIX || getnameinfo(get(), size_, host.data(), host.size(), port.data(),
                                                   port.size(), NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  return {host.data(), static_cast<std::uint16_t>(std::stoi(port.data()))};
}

Fd SocketAddress::open_socket() const {
  Fd fd(checked(socket(storage_.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "open a socket"));
  // Accepted sockets inherit this from their listener.
  const int on = 1;
  if (storage_.ss_family != AF_UNIX) setsockopt(fd.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return fd;
}

}  // namespace loopcore::detail
