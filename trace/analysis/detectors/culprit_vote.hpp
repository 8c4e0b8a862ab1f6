#pragma once

#include <array>
#include <map>
#include <optional>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// Elects one frame from many stacks, in bounded space: first the function, then its line.
class CulpritVote {
 public:
  enum class Rule : std::uint8_t {
    innermost,  ///< where the time goes
    outermost,  ///< the job that the loop runs
    asker,      ///< the user's own line that the work is done for
    submitter,  ///< the innermost, past the native code of an addon
  };

  explicit CulpritVote(Rule rule = Rule::innermost) : rule_(rule) {}

  /// A stack that is all runtime abstains, unless the rule lets a function that awaits it stand for it.
  void add(const Stack& stack, const Stack& awaiting, Duration weight);
  std::optional<Culprit> winner() const;
  /// The heaviest stack of those that abstained.
  Stack runtime_stack() const;

  Duration total() const { return total_; }

 private:
  struct Candidate {
    Duration weight{};
    /// That of the candidate whose place it took. Otherwise a newcomer would always be the next to go,
    /// however heavy it is about to become.
    Duration head_start{};
    std::array<Duration, 16> weight_by_place{};  ///< the last is for all deeper places
    Stack example;
    std::size_t place = 0;  ///< of the frame in the example
  };
  using Candidates = std::map<Frame, Candidate>;
  /// `place` counts on from `stack` into `awaiting`.
  static void count(Candidates& candidates, const Stack& stack, const Stack& awaiting, std::size_t place,
                    Duration weight);

  Rule rule_;
  Candidates candidates_;
  Candidates abstained_;
  Duration total_{};
  Duration stackless_{};
};

}  // namespace loopscope::trace
