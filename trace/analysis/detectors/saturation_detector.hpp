#pragma once

#include <map>
#include <optional>
#include <string>

#include "trace/analysis/detectors/culprit_vote.hpp"
#include "trace/analysis/detectors/request_vote.hpp"
#include "trace/analysis/state/pool_state.hpp"

namespace loopscope::trace {

/// Makes one finding of each backlog in which a job waits too long for a thread.
class SaturationDetector {
 public:
  explicit SaturationDetector(const Context& context) : context_(context) {}

  /// Call it both before and after each change to the pool.
  void observe(const PoolState& pool);
  void add(Time now, const JobOrigin& origin);
  void add(Time now, const PoolSampled& sample);
  void cut_off(Time now);
  std::optional<Finding> unfinished(Time now) const;
  bool is_open() const { return episode_.has_value(); }

 private:
  struct Share {
    double weight = 0;
    std::uint32_t peak = 0;
  };
  using Shares = std::map<std::string, Share>;

  /// What the pool's threads do while jobs wait.
  struct ThreadTimes {
    void add(Time now, const PoolSampled& sample);
    void add_to(PoolEvidence& evidence) const;

    std::optional<Time> read_at;
    Duration last_on_cpu{}, last_waiting{};
    Seconds busy{}, on_cpu{}, waiting_for_cpu{};
    std::optional<Blocked> blocked;
  };

  /// Of one kind of job.
  struct Origins {
    CulpritVote submitters{CulpritVote::Rule::submitter};
    RequestVote requests;
  };

  struct Peak {
    std::uint64_t depth = 0;
    PoolState::KindCounts kinds;
  };

  struct Episode {
    Finding finding;
    PoolEvidence evidence;
    std::optional<Time> cleared;
    Time counted_at{};
    Duration slow_io_lead{};  ///< time at the slow I/O limit, less time with every thread busy
    Shares waiting, running;
  };

  void begin(const PoolState& pool, const Backlog& backlog);
  void gather(Episode& episode, const PoolState& pool, const Backlog& backlog) const;
  Finding describe(const Episode& episode, Time now) const;

  const Context& context_;
  std::optional<Episode> episode_;
  Peak peak_;                               ///< since the queue was last empty
  std::map<std::string, Origins> origins_;  ///< since the pool was last idle
  ThreadTimes threads_;                     ///< since the queue was last empty outside a finding
  std::optional<Time> first_reading_;
  Time last_origin_{};
  Time last_end_{};
};

}  // namespace loopscope::trace
