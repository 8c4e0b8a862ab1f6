#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <system_error>

#include "trace/descriptor.hpp"

namespace loopscope::demo {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Stands for real work, and takes as long on any machine.
inline void compute_for(Clock::duration length) {
  for (const auto end = Clock::now() + length; Clock::now() < end;) {
  }
}

struct Connection {
  Descriptor near;
  Descriptor far;
};

inline Connection make_connection() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::system_category(), "cannot make the demo's sockets");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace loopscope::demo
