#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

std::string heap_remark(const Finding& finding) {
  if (!finding.heap) return "";
  constexpr int mebibyte_bits = 20;
  return fmt::format("; the heap held {} MB of its limit of {} MB", finding.heap->bytes >> mebibyte_bits,
                     finding.heap->limit >> mebibyte_bits);
}

std::string gc_advice(const Finding& finding, const Vocabulary& runtime) {
  if (finding.death == out_of_heap || (finding.heap && finding.heap->is_nearly_full())) {
    return fmt::format(
        "Near the heap's limit, each collection frees little and the next follows at once. Look for a cache "
        "or a leak with a heap snapshot. If the data is needed, raise {}.",
        runtime.larger_heap);
  }
  return fmt::format("A pause grows with the live heap. Look for a cache or a leak with a heap snapshot, {}.",
                     runtime.smaller_heap);
}

}  // namespace

Wording word_gc_pause(const Finding& finding, const StallEvidence& /*evidence*/, const Vocabulary& runtime) {
  return {fmt::format(
              "Garbage collection {}{}.{}", held_the_loop(finding), heap_remark(finding),
              finding.quota.empty() ? "" : fmt::format(" It ran under a CPU quota of {}.", finding.quota)),
          gc_advice(finding, runtime)};
}

}  // namespace loopscope::trace
