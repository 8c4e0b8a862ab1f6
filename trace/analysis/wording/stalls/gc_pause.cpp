#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {

Wording word_gc_pause(const Finding& finding, const StallEvidence& /*evidence*/, const Vocabulary& runtime) {
  return {
      fmt::format("Garbage collection {}.", held_the_loop(finding)),
      fmt::format("A pause grows with the live heap. Look for a cache or a leak with a heap snapshot, {}.",
                  runtime.smaller_heap)};
}

}  // namespace loopscope::trace
