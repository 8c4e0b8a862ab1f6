// Questions about where a finding's time went. They go by time, since a frame may be on a stack and cost
// nothing.
#pragma once

#include <functional>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// The share of the time that is spent within a wanted frame of the runtime. `counts_callbacks` adds the
/// code of users and packages that it calls.
double share_within_runtime(const Profile& profile, const std::function<bool(const Frame&)>& is_wanted,
                            bool counts_callbacks);

/// The runtime's function that `caller` spends most time in, if that is a good part of the whole. With no
/// caller, the named function in which most of the time is spent.
std::optional<FrameShare> heaviest_runtime_call(const Profile& profile, const Frame* caller);

/// The innermost of the user's functions that has most of the time beneath it.
std::optional<FrameShare> common_caller_in(const Profile& profile);

/// The share of the time in which the job that a wanted frame has called is the runtime's own function.
double share_in_runtimes_jobs(const Profile& profile, bool (*runs_jobs)(const Frame&));

}  // namespace loopscope::trace
