#include "loopcore/internal/stamps.hpp"

#include <fstream>

namespace loopcore::detail {

bool is_counter_sound() {
  std::string source;
  std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
  return source == "tsc";
}

StampScale::Anchor StampScale::anchor_now(bool by_counter) {
  Anchor best;
  std::uint64_t least_gap = UINT64_MAX;
  // An interrupt can come between the two readings, but hardly every time.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::uint64_t before = now_ns();
    finish_loads();
    const std::uint64_t stamp = read_stamp(by_counter);
    const std::uint64_t gap = now_ns() - before;
    if (gap >= least_gap) continue;
    least_gap = gap;
    best = {stamp, before + gap / 2};
  }
  return best;
}

std::uint64_t StampScale::time_of(std::uint64_t stamp) const {
  const std::size_t line = stamp >= anchors_[1].stamp ? 1 : 0;
  const Anchor& from = anchors_[line];
  const Anchor& to = anchors_[line + 1];
  if (stamp >= to.stamp) return to.time_ns;
  if (stamp <= from.stamp) return from.time_ns;
  const double share = static_cast<double>(stamp - from.stamp) / static_cast<double>(to.stamp - from.stamp);
  return from.time_ns + static_cast<std::uint64_t>(share * static_cast<double>(to.time_ns - from.time_ns));
}

}  // namespace loopcore::detail
