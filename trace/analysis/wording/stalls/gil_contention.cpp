#include "trace/analysis/wording/advice.hpp"
#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {

Wording word_gil_contention(const Finding& finding, const StallEvidence& /*evidence*/,
                            const Vocabulary& /*runtime*/) {
  return {fmt::format("Waiting for the GIL, which {} had, {}.",
                      gil_holder_text(finding.gil.value_or(GilEvidence{}).holder), held_the_loop(finding)),
          std::string(advice_on_gil)};
}

}  // namespace loopscope::trace
