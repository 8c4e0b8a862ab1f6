#include "cli/command_line/listen_address.hpp"

#include <fmt/core.h>
#include <netdb.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <memory>
#include <system_error>

#include "trace/descriptor.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {

ListenAddress parse_listen_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  ListenAddress address{colon == std::string::npos ? "" : text.substr(0, colon), text.substr(colon + 1)};
  if (address.host.starts_with('[') && address.host.ends_with(']'))
    address.host = address.host.substr(1, address.host.size() - 2);
  if (address.host.empty() || address.host == "localhost") address.host = "127.0.0.1";
  std::uint16_t port = 0;
  const char* end = address.port.data() + address.port.size();
  if (const auto read = std::from_chars(address.port.data(), end, port);
      read.ptr != end || read.ec != std::errc())
    throw UsageError(
        fmt::format("'{}' has no port from 0 to 65535. Give one, as in 19470 or 0.0.0.0:19470.", text));
  return address;
}

ListenAddress resolve_for_binding(const ListenAddress& address) {
  const auto refuse = [&](const std::string& reason) {
    return Error(fmt::format("cannot listen on {}, port {}: {}. Give --listen another address.", address.host,
                             address.port, reason));
  };
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int problem = ::getaddrinfo(address.host.c_str(), address.port.c_str(), &wanted, &found))
    throw refuse(::gai_strerror(problem));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  // The server library does not say why a bind has failed.
  const Descriptor trial(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  ::setsockopt(trial.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (::bind(trial.get(), found->ai_addr, found->ai_addrlen) != 0)
    throw refuse(std::generic_category().message(errno));
  std::array<char, NI_MAXHOST> host{};
  ::getnameinfo(found->ai_addr, found->ai_addrlen, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return {found->ai_family == AF_INET6 ? fmt::format("[{}]", host.data()) : host.data(), address.port};
}

}  // namespace loopscope::cli
