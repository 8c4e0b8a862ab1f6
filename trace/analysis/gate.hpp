#pragma once

#include <set>

#include "trace/analysis/analysis.hpp"

namespace loopscope::trace {

struct Limits {
  std::optional<Duration> max_stall;
  std::optional<Duration> max_pool_wait;
  std::optional<double> max_busy;     ///< for any loop, as a share of the time in which it ran
  std::optional<Duration> max_delay;  ///< for any loop's delay_p99
  /// When neither of these is set, every kind with `fails_check` fails, unless a limit above allows for it.
  std::set<FindingKind> kinds;
  bool slow_start = false;
};

/// A loop that is over a limit, with the figures that are.
struct LoopBreach {
  const LoopReport* loop = nullptr;
  std::optional<double> busy;
  std::optional<Duration> delay;
};

std::vector<LoopBreach> loops_over(const Limits& limits, const Report& report);

/// Holds a stream of events to limits.
class Gate final : public EventSink {
 public:
  explicit Gate(Limits limits);

  void on_event(const Event& event) override;
  /// The report, with only the findings that break a limit.
  Report report() const;
  /// The slow starts, and the findings of kinds without `fails_check`, that have been let pass.
  std::vector<Finding> excused() const;

 private:
  bool breaks_limit(const Finding& finding) const;
  bool overload_breaks_limit(const LoadEvidence& load) const;
  void keep(Analysis::Moment moment, const Finding& finding);

  Limits limits_;
  Duration stall_threshold_{};  ///< the stream's own
  std::vector<Finding> broken_;
  std::uint64_t dropped_ = 0;
  Analysis analysis_;
};

}  // namespace loopscope::trace
