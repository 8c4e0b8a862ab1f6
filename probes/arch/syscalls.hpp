#pragma once

#include <cstdint>
#include <string>

namespace loopscope::probes {

/// A syscall that can sleep, and which of its arguments says on what.
struct SyscallInfo {
  enum class Waits : std::uint8_t { unknown, on_descriptor, on_path, on_second_path, on_child };
  std::string name;
  Waits waits = Waits::unknown;
};

SyscallInfo syscall_info(long number);

}  // namespace loopscope::probes
