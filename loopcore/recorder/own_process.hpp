// What /proc tells a process of itself. Each answer is empty where /proc does not give it.
#pragma once

#include <optional>
#include <string>

#include "loopcore/recorder/snapshot.hpp"
#include "trace/spin_rule.hpp"

namespace loopcore::recording {

std::string own_command_line();
/// Such as "file /etc/hosts" or "pipe (fd 7)".
std::string describe_descriptor(int fd);

bool is_asleep(std::int32_t tid);
std::optional<trace::Blocked> blocking_call_of(std::int32_t tid);
std::optional<trace::CpuTimes> cpu_times_of(std::int32_t tid);
/// Read and written so far.
std::optional<std::uint64_t> io_bytes_of(std::int32_t tid);

}  // namespace loopcore::recording
