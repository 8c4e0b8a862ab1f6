#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {

Wording word_cpu_starved(const Finding& finding, const StallEvidence& /*evidence*/,
                         const Vocabulary& /*runtime*/) {
  if (!finding.paused_by.empty()) {
    return {fmt::format("The process was paused by {}, which {}.", finding.paused_by, held_the_loop(finding)),
            "Its code is not at fault. Find what paused it: kill -STOP or Ctrl-Z, a debugger, or a container "
            "engine or a platform that freezes idle instances."};
  }
  const bool has_quota = !finding.quota.empty();
  return {fmt::format("The thread was ready to run but had no CPU, which {}; {}.", held_the_loop(finding),
                      has_quota ? "its quota is " + finding.quota : "other work had the CPUs"),
          has_quota ? "Raise the container's CPU limit, or run fewer threads and processes under it."
                    : "Find what else uses these CPUs (see top), and move it away or lower its priority."};
}

}  // namespace loopscope::trace
