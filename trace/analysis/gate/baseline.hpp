#pragma once

#include "trace/analysis/analysis.hpp"

namespace loopscope::trace {

/// The faults of an earlier run, from its events. A later run is held only to doing no worse.
class Baseline final : public EventSink {
 public:
  /// `shortest` is the strictest limit that the later run is held to.
  explicit Baseline(Duration shortest);

  void on_event(const Event& event) override;
  Report report() const { return analysis_.report(); }
  /// Takes out of the report, and returns, the findings that are neither new nor worse. Those that are worse
  /// say so.
  std::vector<Finding> take_known(Report& later) const;

 private:
  struct Extent {
    std::uint64_t count = 0, stricter_count = 0;
    Duration longest{};
  };
  /// Functions of one name in one file, such as anonymous ones, by the line on which each begins.
  template <class T>
  using Namesakes = std::map<std::uint32_t, T>;

  void keep(Analysis::Moment moment, const Finding& finding, std::uint64_t Extent::*count);
  /// Whether each of one fault's findings is known.
  static std::vector<bool> judge(const std::vector<Finding*>& findings, const Extent& before,
                                 double times_as_long);

  Duration shortest_;
  std::map<std::string, Namesakes<Extent>> faults_;
  Analysis analysis_;
  /// With a lower threshold, so that a stall that was just under the limit is not new when it is just over.
  /// It does not replace the other, since a verdict and its culprit depend on the threshold.
  Analysis stricter_;
};

}  // namespace loopscope::trace
