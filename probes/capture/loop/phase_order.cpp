#include "probes/capture/loop/phase_order.hpp"

#include <algorithm>
#include <array>

namespace loopscope::probes {

using trace::Phase;

bool PhaseOrder::is_refuted_by(Phase phase, trace::Duration time) {
  // Timers run before these up to libuv 1.44, and after them since, but never between them.
  constexpr std::array order{Phase::idle, Phase::prepare, Phase::poll, Phase::check};
  // Some iterations show only in part: while the probes go in one by one, and where records are lost.
  constexpr std::size_t enough_phases = 40;
  constexpr std::chrono::milliseconds enough_time(500);

  if (is_settled_ || (phase != Phase::timers && std::ranges::count(order, phase) == 0)) return false;
  if (phase != order.at(in_order_)) in_order_ = 0;
  if (phase == order.at(in_order_)) ++in_order_;
  first_seen_ = first_seen_.value_or(time);
  const bool is_confirmed = in_order_ == order.size();
  is_settled_ = is_confirmed || (++seen_ >= enough_phases && time - *first_seen_ >= enough_time);
  return is_settled_ && !is_confirmed;
}

}  // namespace loopscope::probes
