#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "trace/analysis/detectors/stack_evidence.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {

/// Finds loop_saturation: a second or more in which a loop is 90% busy, and no other finding says why.
///
/// An overloaded loop's iterations grow until each is a stall, made of many short callbacks. Those *floods*
/// are part of the overload. So every stall ends here, and a flood is held back until it is clear whether it
/// stands alone.
class OverloadDetector {
 public:
  static constexpr Duration shortest = std::chrono::seconds(1);

  OverloadDetector(const Context& context, ThreadId thread) : context_(context), thread_(thread) {}

  /// A timed move to `phase`, or with none, to where the loop cannot be seen.
  void enter(Time now, std::optional<Phase> phase);
  void add(Time now, const LoopSampled& sample);
  void add(Time now, const StackSample& sample);
  /// Call it after the loop's other detectors. `undecided` is the time up to now that may yet prove to be a
  /// stall or a spin, and `is_explained` says that it has.
  void advance(Time now, Duration undecided, bool is_explained);
  void cut_off(Time now, const Ending& ending);
  void add_unfinished(std::vector<Finding>& findings) const;

  /// Whether a flood that is under way would join others, and so needs no announcement of its own.
  bool expects_floods() const { return run_ && (run_->is_announced || !run_->floods.empty()); }
  bool is_busy() const { return run_.has_value(); }
  bool is_announced() const { return run_ && run_->is_announced; }
  /// Takes over a stall that has ended. Its id is 0 if it has not been announced.
  void end_stall(Finding stall, bool is_flood);

 private:
  /// A stretch that is at least 90% busy from `start` to `end`.
  struct Run {
    Time start{};
    Time end{};
    /// Busy time less nine times the waiting. `end` is where it peaked.
    Seconds surplus{}, peak{};
    Duration waited{}, waited_by_end{};
    /// How much of it no other finding explains, less what one does.
    Duration unexplained{};
    bool is_announced = false;
    std::uint64_t id = 0;
    std::vector<Finding> floods;  ///< held back, until it is announced
    LoadEvidence evidence;
    std::string quota;
    std::unique_ptr<StackEvidence> stacks;  ///< null for nearly every run, of which each iteration starts one
    std::array<Duration, phase_names.size()> phase_time{};
  };

  void pass(Time until, Duration busy, Duration waiting);
  void pass_timed(Time until);
  void announce(Run& run);
  void log_stall(Finding stall);
  void close(Time latest_end, bool may_be_ongoing = false);
  Finding describe(const Run& run, bool may_be_ongoing) const;

  const Context& context_;
  ThreadId thread_;
  std::optional<Phase> timed_phase_;
  Time counted_until_{};
  std::optional<Run> run_;
};

}  // namespace loopscope::trace
