#include "trace/runtimes/vocabulary.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "trace/analysis/wording/wording.hpp"

namespace loopscope::trace {
namespace {

using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::Not;

/// One of each kind, in the words of `runtime`.
std::vector<Finding> worded_findings(std::string_view runtime) {
  const Duration threshold{};
  FindingLog log({}, {});
  const Context context{
      .stall_threshold = threshold, .findings = log, .process = {.runtime = std::string(runtime)}};
  std::vector<Finding> findings(finding_names.size());
  for (std::size_t kind = 0; kind < findings.size(); ++kind) {
    findings[kind].kind = static_cast<FindingKind>(kind);
    put_in_words(findings[kind], context);
  }
  return findings;
}

TEST(Vocabularies, WordEveryKind) {
  for (const Vocabulary* runtime : vocabularies()) {
    EXPECT_EQ(&vocabulary_of(runtime->name), runtime);
    for (const Finding& finding : worded_findings(runtime->name)) {
      EXPECT_THAT(finding.summary, EndsWith("."));
      EXPECT_THAT(finding.advice, EndsWith("."));
      EXPECT_EQ(traits_of(finding.kind).label.empty(), is_stall(finding.kind)) << name_of(finding.kind);
    }
  }
}

TEST(Vocabularies, AnUnknownRuntimeGetsNoOtherRuntimesWords) {
  for (const Finding& finding : worded_findings("unheard of")) {
    EXPECT_THAT(finding.summary + finding.advice,
                Not(ContainsRegex("[Nn]ode|V8|uv_|UV_|nextTick|setImmediate|Buffer|old-space")));
  }
}

}  // namespace
}  // namespace loopscope::trace
