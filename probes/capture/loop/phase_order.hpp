#pragma once

#include <optional>

#include "trace/event.hpp"

namespace loopscope::probes {

/// Checks probes against the order in which a loop runs its phases, since in a stripped file they were
/// placed by inference. The probes do not move, so one iteration in the right order settles it.
class PhaseOrder {
 public:
  /// True once, when the phases have kept coming in the wrong order. `time` may count from any moment.
  bool is_refuted_by(trace::Phase phase, trace::Duration time);

 private:
  bool is_settled_ = false;
  std::size_t in_order_ = 0;
  std::size_t seen_ = 0;
  std::optional<trace::Duration> first_seen_;
};

}  // namespace loopscope::probes
