#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {

Wording word_cpu_starved(const Finding& finding, const StallEvidence& /*evidence*/,
                         const Vocabulary& /*runtime*/) {
  const bool has_quota = !finding.quota.empty();
  return {fmt::format("The thread was ready to run but had no CPU, which {}; {}.", held_the_loop(finding),
                      has_quota ? "its quota is " + finding.quota : "other work had the CPUs"),
          has_quota ? "Raise the container's CPU limit, or run fewer threads and processes under it."
                    : "Find what else uses these CPUs (see top), and move it away or lower its priority."};
}

}  // namespace loopscope::trace
