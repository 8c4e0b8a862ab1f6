#pragma once

#include "probes/capture/probe_budget.hpp"
#include "probes/capture/session.hpp"

namespace loopscope::probes {

/// Decides, for --detail auto, when one process has probes.
///
/// Beside their cost to the process, their number counts: the kernel offers each hit to every probed process
/// of the same file, and visits all processes of that file to place a probe.
class Governor {
 public:
  /// Past this many, only processes that have work get probes.
  static constexpr std::size_t most_probed_while_idle = 16;
  static constexpr std::size_t most_probed = 64;

  /// Whether a process of the runtime would get probes without having work.
  static bool has_room_for_idle(const Session& session, const Runtime& runtime);

  struct Reading {
    bool is_probed = false;
    bool is_held = false;
    std::uint64_t sampled_polls = 0;  ///< since the last one
  };

  Governor(Session& session, pid_t pid, const Runtime& runtime)
      : session_(session), pid_(pid), runtime_(runtime) {}

  /// Both throw Error if the runtime cannot be probed. The rate is empty if it is too early to tell.
  bool starts_with_probes(std::optional<double> forks_per_second);
  bool wants_probes(const Reading& reading, Instant now);

  void charge(const record& hit);
  bool counts_forks() const { return budget_.has_value(); }
  void charge_forks(pid_t tid, std::uint64_t count);

 private:
  ProbeBudget& open_budget();
  void count_polls(std::uint64_t polls, Instant now);
  bool may_keep_probes(Instant now) const;
  void note_excess(const ProbeBudget& budget);

  Session& session_;
  pid_t pid_;
  const Runtime& runtime_;
  std::optional<ProbeBudget> budget_;  ///< from when the process is first thought of for probes
  bool is_crowded_out_ = false;
  Instant counted_since_ = session_.host.now();
  std::uint64_t polls_ = 0;
  Instant last_active_ = counted_since_;
};

}  // namespace loopscope::probes
