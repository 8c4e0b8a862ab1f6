#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace loopscope::probes::node {

/// Counts signs that a held loop has moved on to another callback. Node runs all of a phase's timers or
/// immediates within one callback of libuv's, and ticks and promises move most of its counters too. Only
/// work that was there before the stall can be a flood, so only that counts.
class CallbackProgress {
 public:
  struct Reading {
    std::uint64_t waiting = 0;     ///< immediates, timers and requests together
    std::uint64_t last_id = 0;     ///< the newest async id
    std::uint64_t running_id = 0;  ///< 0 when none runs, or when it may be a tick's or a promise's
  };

  explicit CallbackProgress(const Reading& first)
      : newest_old_id_(first.last_id), fewest_waiting_(first.waiting) {}

  std::uint64_t count(const Reading& now) {
    const bool runs_old_work = now.running_id != 0 && now.running_id <= newest_old_id_;
    if (now.waiting < fewest_waiting_ || (runs_old_work && last_old_id_ && now.running_id != last_old_id_))
      ++count_;
    if (runs_old_work) last_old_id_ = now.running_id;
    fewest_waiting_ = std::min(fewest_waiting_, now.waiting);
    return count_;
  }

 private:
  std::uint64_t newest_old_id_;
  std::uint64_t fewest_waiting_;
  std::optional<std::uint64_t> last_old_id_;
  std::uint64_t count_ = 0;
};

}  // namespace loopscope::probes::node
