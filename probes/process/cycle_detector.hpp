#pragma once

#include <bit>
#include <cstdint>
#include <optional>

namespace loopscope::probes {

/// Ends the walk of a linked list that is damaged, or changes meanwhile, within a few rounds of its cycle.
/// This is Brent's method.
template <typename Node>
class CycleDetector {
 public:
  bool has_seen(Node node) {
    if (node == marked_) return true;
    if (std::has_single_bit(++steps_)) marked_ = node;
    return false;
  }

 private:
  std::optional<Node> marked_;
  std::uint64_t steps_ = 0;
};

}  // namespace loopscope::probes
