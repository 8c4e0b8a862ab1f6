#pragma once

#include <optional>
#include <set>

#include "trace/analysis/detectors/culprit_vote.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {

/// Makes a note of a loop that one timer, or empty pool jobs, keep waking. That costs CPU and power, but
/// holds nothing up, so it is no finding.
class WakeupNotes {
 public:
  WakeupNotes(const Context& context, ThreadId thread) : context_(context), thread_(thread) {}

  void add(Time now, const LoopWoken& woken);
  void add(const StackSample& sample);
  /// Makes do without a callback's name, if none has been found yet.
  void cut_off();

 private:
  struct Storm {
    Waker waker = Waker::timer;
    Time end{};
    Duration length{};
    std::uint64_t wakeups = 0;
    std::optional<Frame> callback;
    CulpritVote jobs{CulpritVote::Rule::outermost};
    /// A function that runs once, however long, is in the samples of one span or two.
    int spans_with_samples = 0;
    bool has_new_samples = false;

    std::optional<Frame> sampled_function() const;
  };
  void note(const Storm& storm);

  const Context& context_;
  ThreadId thread_;
  std::optional<Storm> storm_;
  std::set<std::pair<Waker, Frame>> noted_;
};

}  // namespace loopscope::trace
