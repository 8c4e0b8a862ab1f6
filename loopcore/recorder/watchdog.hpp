#pragma once

#include <map>

#include "loopcore/recorder/own_process.hpp"
#include "loopcore/recorder/snapshot.hpp"

namespace loopcore::recording {

/// Sees what markers cannot tell: a loop that is held, one that never sleeps, and the pool's backlog.
class Watchdog {
 public:
  /// To be called every sample_interval.
  Snapshot take_snapshot();

 private:
  struct Span {
    trace::SpinRule rule;
    trace::loopcore_abi::LoopStatus status;  ///< at its start
    bool follows_spin = false;
  };

  void check_for_spin(const journal::LoopView& loop, Span& span, Snapshot& snapshot);
  void sample_pool(Snapshot& snapshot);

  std::uint64_t last_snapshot_ns_ = 0;
  std::map<std::uint64_t, Span> spans_;  ///< by loop
  trace::PoolSampled pool_;
};

}  // namespace loopcore::recording
