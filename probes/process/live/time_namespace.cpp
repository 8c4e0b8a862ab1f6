#include "probes/process/live/time_namespace.hpp"

#include <fcntl.h>

#include <sstream>

#include "probes/process/live/proc_files.hpp"
#include "probes/process/live/procfs.hpp"
#include "probes/process/losses.hpp"

namespace loopscope::probes {

std::optional<trace::Duration> clock_offset_of(pid_t pid) {
  constexpr std::string_view initial_namespace = "time:[4026531834]";
  // Before Linux 5.6, and in gVisor, there are no time namespaces.
  if (::faccessat(AT_FDCWD, "/proc/self/ns/time", F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT)
    return trace::Duration::zero();
  const std::string own = ProcFile({pid}, "ns/time").read_link();
  if (own.empty()) return std::nullopt;
  if (own == initial_namespace) return trace::Duration::zero();
  // timens_offsets shows the namespace of a process's children. That differs from its own after an unshare.
  for (pid_t each = pid; each > 0; each = parent_of(each).value_or(0)) {
    if (ProcFile({each}, "ns/time_for_children").read_link() != own) continue;
    std::string clock;
    std::int64_t seconds = 0;
    std::int64_t nanoseconds = 0;
    if (std::istringstream(ProcFile({each}, "timens_offsets").read()) >> clock >> seconds >> nanoseconds)
      return std::chrono::seconds(seconds) + trace::Duration(nanoseconds);
  }
  if (!has_ended({pid})) count_loss(trace::Loss::readings, "cannot tell the offset of a time namespace.");
  return std::nullopt;
}

}  // namespace loopscope::probes
