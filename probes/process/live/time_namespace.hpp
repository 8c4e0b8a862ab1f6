#pragma once

#include <sys/types.h>

#include <optional>

#include "trace/event.hpp"

namespace loopscope::probes {

/// How far the process's CLOCK_MONOTONIC is ahead of the kernel's own. Empty if that cannot be told.
std::optional<trace::Duration> clock_offset_of(pid_t pid);

}  // namespace loopscope::probes
