// The present moment, for live views. Totals only grow, so two of these give the figures between them.
#pragma once

#include "trace/analysis/state/histogram.hpp"

namespace loopscope::trace {

struct LoopStatus {
  LoopReport totals;
  std::optional<Phase> phase;
  Duration held_for{};  ///< since it last polled; zero while it waits
  std::array<std::optional<std::uint64_t>, queue_names.size()> depths;
  /// The stretches from one poll to the next: how long an event could have had to wait. Where the loop is
  /// sampled, it has only those that outlast a sampling interval.
  Histogram delays;
  Histogram timer_delays;
};

struct PoolStatus {
  std::int32_t pid = 0;
  std::optional<std::uint32_t> size;
  std::uint32_t busy = 0;
  std::uint64_t queued = 0;
  Duration oldest_wait{};
  Duration saturated{};
  std::map<std::string, std::uint32_t> running;  ///< by kind, as far as that is known
  std::map<std::string, std::uint32_t> waiting;
  std::map<std::string, Histogram> waits;
};

/// It holds only the processes and loops that have not ended.
struct Status {
  Time now{};
  Losses losses;
  std::vector<std::string> notes;
  std::vector<ProcessReport> processes;  ///< by id, with the detail that each has now
  std::vector<LoopStatus> loops;
  std::vector<PoolStatus> pools;
  std::vector<Finding> ongoing;
  Duration unix_time{};  ///< at which the recording began; zero when unknown
};

}  // namespace loopscope::trace
