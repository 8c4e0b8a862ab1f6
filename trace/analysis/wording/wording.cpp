#include "trace/analysis/wording/wording.hpp"

namespace loopscope::trace {

void put_in_words(Finding& finding, const std::string& runtime, const StallEvidence& evidence) {
#define KIND(name, ...) &word_##name,
  constexpr std::array by_kind{LOOPSCOPE_FINDING_KINDS(KIND)};
#undef KIND
  Wording words =
      by_kind.at(static_cast<std::size_t>(finding.kind))(finding, evidence, vocabulary_of(runtime));
  finding.runtime = runtime;
  finding.summary = std::move(words.summary);
  finding.advice = std::move(words.advice);
}

}  // namespace loopscope::trace
