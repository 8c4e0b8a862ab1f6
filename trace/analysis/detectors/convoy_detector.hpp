#pragma once

#include <optional>

#include "trace/analysis/detectors/stack_evidence.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {

/// Makes a finding of a loop that keeps polling, but for a second or more loses much of its time to waits for
/// the GIL: one after each syscall, and each too short to be a stall.
class ConvoyDetector {
 public:
  ConvoyDetector(const Context& context, ThreadId thread) : context_(context), thread_(thread) {}

  void add(Time now, const StackSample& sample);
  /// `is_stalled` is whether a stall has a finding of its own now.
  void advance(Time now, bool is_stalled);
  void cut_off(Time now, const Ending& ending);
  std::optional<Finding> unfinished(Time now) const;
  /// Empty unless the loop seems to be in one, for however short a time.
  std::optional<Time> since() const { return convoy_ ? std::optional(convoy_->start) : std::nullopt; }
  bool is_announced() const { return convoy_ && convoy_->id != 0; }

 private:
  struct Convoy {
    Time start{};
    Time end{};  ///< when the waits were furthest ahead of their least share
    Duration waited{};
    Duration waited_by_end{};
    std::uint64_t id = 0;  ///< 0 until it is announced
    StackEvidence stacks;

    /// The time by which the waits are behind where they were at `end`.
    Seconds shortfall(Time now) const;
  };
  void close(bool ongoing);
  Finding describe(const Convoy& convoy, bool ongoing) const;

  const Context& context_;
  ThreadId thread_;
  std::optional<Convoy> convoy_;
};

}  // namespace loopscope::trace
