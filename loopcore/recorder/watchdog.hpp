#pragma once

#include <map>
#include <optional>

#include "loopcore/recorder/look.hpp"
#include "loopcore/recorder/own_process.hpp"

namespace loopcore::recording {

/// Sees what markers cannot tell: a loop that is held, one that never sleeps, and the pool's backlog.
class Watchdog {
 public:
  /// To be called every look_interval.
  Look look();

 private:
  /// A loop's counters at the start of a span in which it may turn out never to sleep.
  struct Span {
    std::uint64_t began_ns = 0;
    trace::loopcore_abi::LoopStatus status;
    std::optional<CpuTimes> cpu;  ///< read only after a span of many polls
    std::optional<std::uint64_t> io_bytes;
    bool follows_spin = false;
  };

  void watch_for_spin(const journal::LoopView& loop, Span& span, Look& look);
  void watch_pool(Look& look);

  std::uint64_t last_look_ns_ = 0;
  std::map<std::uint64_t, Span> spans_;  ///< by loop
  trace::PoolSampled pool_;
};

}  // namespace loopcore::recording
