#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// How often successive samples found that another job had run.
class Turnovers {
 public:
  /// Call it for each reading that could show one.
  void add(Time now, bool turned_over);
  /// The time in the three longest runs of samples without a turnover, each `at_least` long.
  Duration longest_holds(Duration at_least) const;
  Duration longest_hold() const { return std::max(hold_, holds_.front()); }

  std::uint64_t count = 0;
  Duration observed{};

 private:
  std::optional<Time> last_read_;
  Duration hold_{};
  std::array<Duration, 3> holds_{};  ///< longest first
};

/// Tells a queue that is being worked off from one that keeps refilling.
class QueueTrend {
 public:
  void add(std::uint64_t depth);
  /// Whether it has held many more jobs than a chain needs.
  bool is_deep() const;
  /// Whether it is deep, and has mostly shrunk over this many readings in which jobs ran.
  bool is_draining(std::uint64_t turnovers) const;

 private:
  std::optional<std::uint64_t> last_;
  std::uint64_t peak_ = 0;
  std::int64_t net_falls_ = 0;
};

/// What the samples of one stall add up to, in bounded space. It draws no conclusion.
struct StallEvidence {
  void add(Time now, const StallSample& sample);
  void add(Time now, const StackSample& sample);
  void add(const Blocked& blocked);
  void add(const Paused& paused);
  void add(const QueueDepth& depth);
  /// Empty when there are too few samples to tell.
  std::optional<TimeSplit> split(Duration duration) const;
  /// What the thread was most often found asleep in.
  std::optional<Blocked> main_block() const;
  /// What held the thread still for most of the stall. Empty if nothing did.
  std::string paused_by() const { return 2 * paused_ > samples ? paused_by_ : ""; }
  /// The share of the time on the CPU in which the runtime went through the rejected promises.
  double share_in_rejections() const;

  std::uint64_t samples = 0;
  std::uint64_t in_microtask = 0;
  Time last_sample{};

  Turnovers queued_jobs;  ///< ticks and microtasks
  Turnovers callbacks;
  std::uint64_t tick_turnovers = 0;
  std::uint64_t microtask_turnovers = 0;
  std::optional<std::uint64_t> ticks_queued;
  std::optional<std::uint64_t> microtasks_run;
  std::string quota;
  QueueTrend tick_queue, microtask_queue;
  std::optional<HeapUse> heap;

 private:
  void add_job_progress(Time now, const StallSample& sample);
  void add_cpu_time(Time now, Duration total);
  /// Of a share of the stall in which the thread had no CPU, the part that the collector's other threads had.
  double lost_to_collector(double waiting, double running) const;

  StallSample latest_;  ///< the last value read of each counter
  std::uint64_t asleep_ = 0;
  std::uint64_t asleep_in_gc_ = 0;    ///< of those: waiting for the collector's other threads
  std::uint64_t asleep_for_gil_ = 0;  ///< likewise
  std::uint64_t paused_ = 0;
  std::string paused_by_;
  Duration collector_time_{};
  Time cpu_read_{};
  Duration cpu_time_{};
  Duration cpu_span_{};  ///< the wall time over which `cpu_time_` was used
  std::array<Duration, activity_names.size()> on_cpu_{};
  Duration in_rejections_{};
  std::map<std::pair<std::string, std::string>, std::uint64_t> blocks_;
};

}  // namespace loopscope::trace
