#include "trace/analysis/detectors/stack_evidence.hpp"

#include "trace/analysis/profile/profile_queries.hpp"

namespace loopscope::trace {

void StackEvidence::add(Time now, const StackSample& sample, const ProcessFound& process) {
  profile_.add(now, sample.weight, sample.stack);
  if (sample.activity == Activity::gil_wait) {
    holders_.add(sample.stack, {}, sample.weight);
    if (!sample.gil_holder) return;
    count_vote(holding_threads_, *sample.gil_holder, sample.weight);
    accumulate(held_, sample.weight);
    return;
  }
  const Work work = work_of(sample.stack, process);
  const bool is_asleep = sample.activity == Activity::asleep;
  attribution_.add(work, sample.weight);
  const auto vote_in = [&](CulpritVote& vote) { vote.add(sample.stack, sample.awaiting, sample.weight); };
  vote_in(work == Work::loading || work == Work::loading_on_demand ? importers_ : jobs_);
  if (is_programs(work)) vote_in(is_asleep ? own_asleep_ : own_running_);
  vote_in(is_asleep ? asleep_ : running_);
  vote_in(all_);
  if (!sample.stack.empty()) requests_.add(sample.request, sample.weight);
  const auto is_runtimes = [](const Frame& frame) { return frame.owner == Frame::Owner::runtime; };
  if (sample.request || !std::ranges::all_of(sample.stack, is_runtimes))
    job_requests_.add(sample.request, sample.weight);
  if (!sample.task.empty()) count_vote(tasks_, sample.task, sample.weight);
}

const CulpritVote& StackEvidence::vote_for(const Finding& finding) const {
  if (finding.origin == Origin::module_loading) return importers_;
  const KindTraits::Blame rule = traits_of(finding.kind).blame;
  if (rule == KindTraits::holder) return holders_;
  if (rule == KindTraits::jobs) return jobs_;
  if (rule == KindTraits::all) return all_;
  const bool is_mixed = finding.origin != Origin::runner && finding.own_share < 1;
  if (rule == KindTraits::asleep) return is_mixed ? own_asleep_ : asleep_;
  return is_mixed ? own_running_ : running_;
}

void StackEvidence::blame(Finding& finding) const {
  const Profile& profile = profile_.profile();
  if (!profile.moments.empty()) finding.profile = std::make_shared<Profile>(profile);
  // Where a thread was paused is chance.
  if (!finding.paused_by.empty()) return;
  finding.request = requests_.winner();
  if (finding.gil) {
    const NamedThread* holder = majority_in(holding_threads_, held_);
    if (holder != nullptr) finding.gil->holder = *holder;
  } else if (const std::string* task = majority_in(tasks_, all_.total())) {
    finding.task = *task;
  }
  const CulpritVote& vote = vote_for(finding);
  auto& culprit = finding.culprit = vote.winner();
  // Between two short jobs the runtime serves no request, and that can be half of a chain's time.
  constexpr double fair_part = 0.2;
  const bool is_chain =
      finding.kind == FindingKind::nexttick_starvation || finding.kind == FindingKind::microtask_starvation;
  if (is_chain && !finding.request && culprit && culprit->share >= fair_part)
    finding.request = job_requests_.winner();
  if (!culprit) finding.runtime_stack = vote.runtime_stack();
  if (culprit && culprit->is_spread()) culprit->common_caller = common_caller_in(profile);
  if (finding.origin != Origin::module_loading)
    finding.call =
        heaviest_runtime_call(profile, culprit && !culprit->frame.async ? &culprit->frame : nullptr);
}

}  // namespace loopscope::trace
