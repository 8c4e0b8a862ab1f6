#pragma once

#include <array>
#include <map>

#include "probes/process/time_source.hpp"
#include "probes/runtimes/records.h"

namespace loopscope::probes {

/// Decides, for --detail auto, when one process's probes cost too much, and when they may come back.
class ProbeBudget {
 public:
  /// The most that probes may cost any one thread, as a share of wall time.
  static constexpr double limit = 0.05;

  /// While the probes are on: call these for each record, and at each reading.
  void charge(const record& hit);
  bool is_exceeded(Instant now);
  /// While they are off: call this at each reading, with the polls since the last.
  bool can_afford(Instant now, std::uint64_t polls);

 private:
  struct Slot {
    trace::Duration cost{};  ///< to the thread that paid most
    std::uint64_t iterations = 0;
  };

  std::array<Slot, 8> slots_{};  ///< the newest first
  Instant slot_began_;
  std::map<std::uint32_t, trace::Duration> costs_;  ///< in the newest slot, by thread

  double affordable_rate_ = 0;  ///< polls a second
  trace::Duration patience_{};  ///< how long the process must stay under that
  Instant calm_since_;
  Instant resumed_;
  std::uint64_t polls_ = 0;  ///< since `slot_began_`
};

}  // namespace loopscope::probes
