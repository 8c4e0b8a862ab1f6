#pragma once

#include <cstdint>
#include <vector>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// Percentiles within 1%, and an exact count, total and maximum. It takes 512 bytes for each power of two
/// in which a value has fallen.
class Histogram {
 public:
  void add(Duration value);
  bool empty() const { return count_ == 0; }
  Distribution distribution() const;
  std::uint64_t count_up_to(Duration limit) const;
  /// The largest value that has been added since this was `earlier`, or zero.
  Duration max_since(const Histogram& earlier) const;
  /// The level at which the parts of the values that lie above it add up to `excess`, or zero.
  Duration level_exceeded_by(Duration excess) const;

 private:
  Duration percentile(std::uint64_t percent) const;

  std::vector<std::vector<std::uint64_t>> rows_;
  std::uint64_t count_ = 0;
  Duration total_{};
  Duration min_ = Duration::max();
  Duration max_{};
};

}  // namespace loopscope::trace
