#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "trace/event.hpp"

namespace loopscope::trace {

/// What the samples of one stall add up to, in constant space. It draws no conclusion.
struct StallEvidence {
  void add(Time now, const StallSample& sample);
  /// The time in the three longest runs of samples between which no job turned over, each `at_least` long.
  Duration longest_holds(Duration at_least) const;

  std::uint64_t samples = 0;
  std::uint64_t asleep = 0;
  std::uint64_t in_microtask = 0;
  Time last_sample{};

  // Each of these counts pairs of successive readings that differ.
  std::uint64_t tick_turnovers = 0;
  std::uint64_t microtask_turnovers = 0;
  std::uint64_t turnovers = 0;  ///< of either kind
  Duration marked{};            ///< the time between readings that could show a turnover

  std::optional<std::uint64_t> ticks_queued;
  std::optional<std::uint64_t> microtasks_run;
  Duration cpu_time{};
  Duration cpu_span{};  ///< the wall time over which `cpu_time` was used

 private:
  void add_marks(Time now, const StallSample& sample);
  void add_cpu_time(Time now, Duration total);

  StallSample latest_;  ///< the last value read of each counter
  Time marks_read_{};
  Time cpu_read_{};
  Duration hold_{};
  std::array<Duration, 3> holds_{};  ///< longest first
};

}  // namespace loopscope::trace
