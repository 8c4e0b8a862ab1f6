#pragma once

#include <set>

#include "trace/analysis/analysis.hpp"

namespace loopscope::trace {

struct Limits {
  std::optional<Duration> max_stall;
  std::optional<Duration> max_pool_wait;
  /// When neither of these is set, every kind fails but cpu_starved, unless a limit above allows for it.
  std::set<FindingKind> kinds;
  bool slow_start = false;
};

/// Holds a stream of events to limits.
class Gate final : public EventSink {
 public:
  explicit Gate(Limits limits);

  void on_event(const Event& event) override;
  /// The report, with only the findings that break a limit.
  Report report() const;
  /// The slow starts and the stalls for want of a CPU that have been let pass.
  std::vector<Finding> excused() const;

 private:
  bool breaks_limit(const Finding& finding) const;
  void keep(Analysis::Moment moment, const Finding& finding);

  Limits limits_;
  Duration stall_threshold_{};  ///< the stream's own
  std::vector<Finding> broken_;
  std::uint64_t dropped_ = 0;
  Analysis analysis_;
};

}  // namespace loopscope::trace
