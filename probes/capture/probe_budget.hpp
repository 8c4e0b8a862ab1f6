#pragma once

#include <array>
#include <map>

#include "probes/backends/backend.hpp"

namespace loopscope::probes {

/// Adds up what one process's probes cost it, and tells when that is too much, and when they may come back.
class ProbeBudget {
 public:
  /// The most that probes may cost any one thread, as a share of wall time.
  static constexpr double limit = 0.05;

  explicit ProbeBudget(const ProbeCosts& costs);

  /// While the probes are on: call these for each record, and at each reading.
  void charge(const record& hit);
  bool is_exceeded(Instant now);
  /// While they are off: call this at each reading, with the polls since the last.
  bool can_afford(Instant now, std::uint64_t polls);
  /// At any time.
  void charge_forks(pid_t tid, std::uint64_t count);

  /// The probes are off for another reason. They may come after one more measurement.
  void hold_back(Instant now);
  /// Before the first probe. False if forks at this rate would cost too much, and then it holds them back.
  bool can_afford_forks(Instant now, double per_second);
  /// Whether they took most of what was too much.
  bool are_forks_to_blame() const { return are_forks_to_blame_; }
  const ProbeCosts& costs() const { return costs_; }

 private:
  struct Slot {
    trace::Duration cost{};   ///< to the thread that paid most
    trace::Duration forks{};  ///< the cost of all threads' forks
    std::uint64_t iterations = 0;
  };
  trace::Duration cost_of(const record& hit) const;
  void add_cost(pid_t tid, trace::Duration cost);

  ProbeCosts costs_;
  std::array<Slot, 8> slots_{};  ///< the newest first
  Instant slot_began_;
  std::map<pid_t, trace::Duration> by_thread_;  ///< in the newest slot

  double affordable_rate_;      ///< polls a second
  trace::Duration patience_{};  ///< how long the process must stay under that
  bool are_forks_to_blame_ = false;
  Instant calm_since_;
  Instant resumed_;
  std::uint64_t polls_ = 0;  ///< since `slot_began_`
};

}  // namespace loopscope::probes
