#pragma once

#include <string>

namespace loopscope::cli {

struct ListenAddress {
  std::string host;
  std::string port;
};

/// Takes "19470", ":19470", "localhost:19470" and "[::1]:19470". With no host it is loopback. Throws
/// UsageError.
ListenAddress parse_listen_address(const std::string& text);

/// The same with a numeric host, in brackets for IPv6. Throws Error, with the cause, if it cannot be bound.
ListenAddress resolve_for_binding(const ListenAddress& address);

}  // namespace loopscope::cli
