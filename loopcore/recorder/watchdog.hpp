#pragma once

#include <map>

#include "loopcore/recorder/look.hpp"
#include "loopcore/recorder/own_process.hpp"

namespace loopcore::recording {

/// Sees what markers cannot tell: a loop that is held, one that never sleeps, and the pool's backlog.
class Watchdog {
 public:
  /// To be called every look_interval.
  Look look();

 private:
  struct Span {
    trace::SpinRule rule;
    trace::loopcore_abi::LoopStatus status;  ///< at its start
    bool follows_spin = false;
  };

  void watch_for_spin(const journal::LoopView& loop, Span& span, Look& look);
  void watch_pool(Look& look);

  std::uint64_t last_look_ns_ = 0;
  std::map<std::uint64_t, Span> spans_;  ///< by loop
  trace::PoolSampled pool_;
};

}  // namespace loopcore::recording
