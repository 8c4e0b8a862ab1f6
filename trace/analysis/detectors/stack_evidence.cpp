#include "trace/analysis/detectors/stack_evidence.hpp"

namespace loopscope::trace {

void StackEvidence::add(Time now, const StackSample& sample) {
  jobs_.add(sample.stack, sample.weight);
  (sample.activity == Activity::asleep ? asleep_ : running_).add(sample.stack, sample.weight);
  all_.add(sample.stack, sample.weight);
  profile_.add(now, sample.weight, sample.stack);
}

void StackEvidence::blame(Finding& finding) const {
  const KindTraits::Blame rule = traits_of(finding.kind).blame;
  const CulpritVote& vote = rule == KindTraits::jobs     ? jobs_
                            : rule == KindTraits::all    ? all_
                            : rule == KindTraits::asleep ? asleep_
                                                         : running_;
  finding.culprit = vote.winner();
  if (!finding.culprit) finding.runtime_stack = vote.runtime_stack();
  if (!profile_.profile().moments.empty()) finding.profile = std::make_shared<Profile>(profile_.profile());
}

}  // namespace loopscope::trace
