#pragma once

#include <string>

namespace loopscope::cli {

struct ListenAddress {
  std::string host;
  std::string port;
};

/// Takes "9464", ":9464", "localhost:9464" and "[::1]:9464". With no host it is loopback. Throws UsageError.
ListenAddress parse_listen_address(const std::string& text);

/// The same with a numeric host, in brackets for IPv6. Throws Error, with the cause, if it cannot be bound.
ListenAddress resolve_for_binding(const ListenAddress& address);

}  // namespace loopscope::cli
