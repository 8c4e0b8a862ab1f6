#pragma once

#include <bit>
#include <cstdint>
#include <optional>

namespace loopscope::probes {

/// Ends the walk of a linked list that is damaged, or changes meanwhile, within a few rounds of its cycle.
/// This is Brent's method.
template <typename Link>
class CycleDetector {
 public:
  bool has_seen(Link link) {
    if (link == marked_) return true;
    if (std::has_single_bit(++steps_)) marked_ = link;
    return false;
  }

 private:
  std::optional<Link> marked_;
  std::uint64_t steps_ = 0;
};

}  // namespace loopscope::probes
