#pragma once

#include <array>
#include <string>
#include <vector>

#include "trace/event.hpp"

namespace loopscope::trace {

/// What a recording lacks, and why.
class Losses {
 public:
  /// An interval that is too short to hide a stall is no loss. True if the cause is a new one.
  bool add(Lost lost, Duration stall_threshold);
  /// For a part that begins here. A reading that failed earlier may still hide a loop, so those stay.
  void restart();

  std::uint64_t operator[](Loss what) const { return counts_.at(static_cast<std::size_t>(what)); }
  /// The totals of the first few causes of each kind, with those first that may hide a finding.
  const std::vector<Lost>& causes() const { return causes_; }
  /// A sentence or two for each of those.
  std::vector<std::string> notes() const;
  /// Whether a loop may have gone unseen for this long.
  bool may_hide(Duration stall = Duration::zero()) const;

 private:
  std::array<std::uint64_t, loss_names.size()> counts_{};
  std::vector<Lost> causes_;
  Duration longest_interval_{};
};

/// Such as "Lost 3 readings: " and the cause.
std::string loss_note(const Lost& lost);

}  // namespace loopscope::trace
