// The journal's time stamps. The system's clock takes twice as long to read as the CPU's counter behind it,
// so a writer stores the bare count, and the reader turns it into time.
#pragma once

#include <array>
#include <cstdint>

#include "loopcore/internal/cpu.hpp"
#include "loopcore/internal/system.hpp"

namespace loopcore::detail {

/// The kernel keeps time by the counter only once it has found it steady, and the same on every CPU.
bool is_counter_sound();

inline std::uint64_t read_stamp(bool by_counter) {
  return has_counter && by_counter ? read_counter() : now_ns();
}

/// Maps stamps to CLOCK_MONOTONIC, by straight lines between moments at which both were read.
class StampScale {
 public:
  struct Anchor {
    std::uint64_t stamp = 0;
    std::uint64_t time_ns = 0;
  };
  static Anchor anchor_now(bool by_counter);

  void extend(Anchor next) { anchors_ = {anchors_[1], anchors_[2], next}; }
  /// A stamp outside the last three anchors gets the time of the nearest.
  std::uint64_t time_of(std::uint64_t stamp) const;

 private:
  std::array<Anchor, 3> anchors_;
};

}  // namespace loopcore::detail
