#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include "trace/analysis/detectors/finding_log.hpp"

namespace loopscope::trace {

using Seconds = std::chrono::duration<double>;

/// What the loops and the pool of one process need to know of their surroundings.
struct Context {
  const Duration& stall_threshold;
  FindingLog& findings;
  std::int32_t pid = 0;
  Time traced_since{};
  bool keeps_profile = false;
  std::function<void(const std::string&)> note;
  Duration unix_time{};  ///< at which the recording began; zero when unknown
  ProcessFound process;  ///< with its dependencies sorted
  Detail detail = Detail::phases;
  /// When the first loop was found, for a process that is older than the recording.
  std::optional<Time> joined_at;
  std::map<std::int32_t, std::string> thread_names;

  bool sampled() const { return detail == Detail::sample; }
  /// Whether `time` is within `slack` of the first look at a process that was already running.
  bool is_first_look(Time time, Duration slack = std::chrono::milliseconds(20)) const {
    return joined_at && time <= *joined_at + slack;
  }
};

/// Why a loop is followed no further. By default, because tracing has ended.
struct Ending {
  bool has_finished = false;  ///< its thread or process has exited by itself
  std::string death;          ///< as in Finding
};

/// Times and durations come from another process's memory. Within these bounds their sums cannot overflow.
constexpr Duration bounded(Duration value) {
  constexpr Duration nine_years{std::int64_t{1} << 58};
  return std::clamp(value, Duration::zero(), nine_years);
}

constexpr void accumulate(Duration& sum, Duration value) { sum = bounded(sum + bounded(value)); }

constexpr std::size_t index_of(Phase phase) { return static_cast<std::size_t>(phase); }

}  // namespace loopscope::trace
