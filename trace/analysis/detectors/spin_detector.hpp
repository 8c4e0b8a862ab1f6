#pragma once

#include <optional>

#include "trace/analysis/detectors/stack_evidence.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {

/// Makes a finding of a loop that goes round for a second or more, never sleeping and doing next to nothing.
class SpinDetector {
 public:
  SpinDetector(const Context& context, ThreadId thread) : context_(context), thread_(thread) {}

  void add(Time now, const LoopAwake& awake);
  void add(Time now, const StackSample& sample);
  /// Ends a spin of which nothing more has been heard.
  void advance(Time now);
  void cut_off(Time now, const Ending& ending);
  std::optional<Finding> unfinished(Time now) const;
  /// Empty unless the loop seems to be spinning, for however short a time.
  std::optional<Time> since() const { return spin_ ? std::optional(spin_->start) : std::nullopt; }
  bool is_announced() const { return spin_ && spin_->id != 0; }

 private:
  struct Spin {
    Time start{};
    Time end{};
    std::uint64_t id = 0;  ///< 0 until it is announced
    SpinEvidence evidence;
    StackEvidence stacks;
  };
  void close(bool ongoing);
  Finding describe(const Spin& spin, bool ongoing) const;

  const Context& context_;
  ThreadId thread_;
  std::optional<Spin> spin_;
};

}  // namespace loopscope::trace
