#include "trace/analysis/profile/recent_samples.hpp"

#include "trace/analysis/detectors/culprit_vote.hpp"
#include "trace/analysis/profile/busy_profile.hpp"

namespace loopscope::trace {

void RecentSamples::on_event(const Event& event) {
  while (!samples_.empty() && event.time - std::get<Time>(samples_.front()) > span) samples_.pop_front();
  if (const auto* sample = std::get_if<StackSample>(&event.payload))
    samples_.emplace_back(event.time, event.thread, *sample);
}

ProfileReport RecentSamples::profile_of(ThreadId thread) const {
  BusyProfile profile;
  for (const auto& [time, owner, sample] : samples_) {
    if (owner == thread) profile.add(sample);
  }
  return profile.report();
}

Stack RecentSamples::typical_stack_of(ThreadId thread) const {
  CulpritVote vote;
  for (const auto& [time, owner, sample] : samples_) {
    if (owner == thread) vote.add(sample.stack, sample.awaiting, sample.weight);
  }
  const auto culprit = vote.winner();
  return culprit ? culprit->stack : vote.runtime_stack();
}

}  // namespace loopscope::trace
