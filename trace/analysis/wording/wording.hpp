// The summary and the advice of each finding.
#pragma once

#include <string>

#include "trace/analysis/detectors/stall_evidence.hpp"
#include "trace/analysis/report.hpp"
#include "trace/analysis/state/context.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {

struct Wording {
  std::string summary;
  std::string advice;
};

// Each kind has a word_<name>: in its detector, or in <name>.cpp here or in stalls/.
// The evidence is empty for a finding that is no stall.
#define KIND(name, ...) Wording word_##name(const Finding&, const StallEvidence&, const Vocabulary&);
LOOPSCOPE_FINDING_KINDS(KIND)
#undef KIND

/// Fills in the summary and the advice of a finding that is otherwise complete, and what `context` says of
/// it.
void put_in_words(Finding& finding, const Context& context, const StallEvidence& evidence = {});

}  // namespace loopscope::trace
