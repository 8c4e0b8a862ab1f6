#pragma once

#include "trace/analysis/detectors/attribution.hpp"
#include "trace/analysis/detectors/culprit_vote.hpp"
#include "trace/analysis/detectors/request_vote.hpp"
#include "trace/analysis/profile/profile.hpp"

namespace loopscope::trace {

/// What the stacks of one finding add up to. Every vote is kept, since the verdict picks one last.
class StackEvidence {
 public:
  void add(Time now, const StackSample& sample, const ProcessFound& process);
  const Attribution& attribution() const { return attribution_; }
  const Profile& profile() const { return profile_.profile(); }
  /// Whether the program's own part, which may be the lesser, mostly slept.
  bool is_own_part_asleep() const { return own_asleep_.total() > own_running_.total(); }
  /// Fills in the request, the task, the culprit, its call, the stack and the profile, as the finding's kind
  /// and origin ask.
  void blame(Finding& finding) const;

 private:
  const CulpritVote& vote_for(const Finding& finding) const;

  Attribution attribution_;
  CulpritVote jobs_{CulpritVote::Rule::outermost};
  CulpritVote importers_{CulpritVote::Rule::asker};
  CulpritVote all_;
  CulpritVote running_, asleep_;
  CulpritVote own_running_, own_asleep_;  ///< without the loading of modules and the runner's work
  CulpritVote holders_;                   ///< of the GIL. Their samples are in no other vote
  Tally<NamedThread> holding_threads_;
  Duration held_{};  ///< by any of those, since it is nobody's while it changes hands
  Tally<std::string> tasks_;
  RequestVote requests_;
  RequestVote job_requests_;  ///< without the samples that are wholly in the runtime
  ProfileBuilder profile_;
};

}  // namespace loopscope::trace
