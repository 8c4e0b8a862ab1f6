#pragma once

#include <algorithm>
#include <map>

#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {

/// The time that each candidate has had, in bounded space.
template <class Candidate>
using Tally = std::map<Candidate, Duration>;

/// A candidate that loses its place only ever counts for less than it should.
template <class Candidate>
void count_vote(Tally<Candidate>& votes, const std::type_identity_t<Candidate>& candidate, Duration weight) {
  constexpr std::size_t most_candidates = 64;
  if (votes.size() == most_candidates && !votes.contains(candidate))
    votes.erase(std::ranges::min_element(votes, {}, &Tally<Candidate>::value_type::second));
  accumulate(votes[candidate], weight);
}

/// The one with more than half of `total`, or null.
template <class Candidate>
const Candidate* majority_in(const Tally<Candidate>& votes, Duration total) {
  const auto found = std::ranges::find_if(votes, [&](const auto& entry) { return entry.second > total / 2; });
  return found == votes.end() ? nullptr : &found->first;
}

}  // namespace loopscope::trace
