#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace loopscope::probes {

/// Starts a command, with this process's standard streams. Throws Error when it cannot be run.
///
/// `prepare` runs in the child before the exec, and returns false, with errno set, to stop it. `try_attach`
/// is called while the child stands at a syscall that makes a loop or a thread, until it returns true, so
/// that the probes are in place before the first iteration. At its first poll, or after a moment, the child
/// is let go regardless.
pid_t launch(const std::vector<std::string>& command, const std::function<bool()>& prepare,
             const std::function<bool(pid_t)>& try_attach);

/// The child's status as a shell gives it, if it has ended.
std::optional<int> exit_status_of(pid_t child);

/// Whether the child is stopped, or has been. False for a process that is not our child.
bool was_ever_stopped(pid_t child);

}  // namespace loopscope::probes
