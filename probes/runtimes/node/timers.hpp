#pragma once

#include "probes/runtimes/runtime.hpp"
#include "probes/runtimes/v8/functions.hpp"

namespace loopscope::probes::node {

inline constexpr std::size_t max_timers = 100'000;

/// The timeouts and intervals that are referenced, the earliest first, up to `count` or max_timers.
/// `callback` is a handle to processTimers, and `next_due` what libuv's one timer for all of them has left.
/// `functions` may be null.
std::vector<trace::Keeper> read_timers(const Memory& memory, const v8::Layout& layout,
                                       v8::Functions* functions, Address callback,
                                       std::optional<trace::Duration> next_due, std::size_t count);

/// The timer that is due first, referenced or not. Its callback is a SharedFunctionInfo.
std::optional<NextTimer> read_next_timer(const Memory& memory, const v8::Layout& layout, Address callback);
/// Of those that are referenced and not running. `first_due` is the time until the first of all timers is
/// due.
bool has_overdue_timer(const Memory& memory, const v8::Layout& layout, Address callback,
                       trace::Duration first_due);

}  // namespace loopscope::probes::node
