#pragma once

#include <array>

#include "trace/analysis/detectors/culprit_vote.hpp"
#include "trace/analysis/profile/profile.hpp"

namespace loopscope::trace {

/// What the stacks of one finding add up to. Every vote is kept, since the verdict picks one last.
class StackEvidence {
 public:
  void add(Time now, const StackSample& sample);
  /// Fills in the culprit, the stack and the profile, as the finding's kind asks.
  void blame(Finding& finding) const;

 private:
  CulpritVote jobs_{CulpritVote::Rule::outermost};
  CulpritVote all_;
  CulpritVote running_;
  CulpritVote asleep_;
  ProfileBuilder profile_;
};

}  // namespace loopscope::trace
