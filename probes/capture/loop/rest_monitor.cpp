#include "probes/capture/loop/rest_monitor.hpp"

namespace loopscope::probes {

void RestMonitor::restart() {
  context_.has_alarm = is_resting_ = false;
  alarms_ = moves_ = stills_ = 0;
}

void RestMonitor::update(bool is_waiting, bool has_moved) {
  // The alarm costs a busy thread more than the readings that it saves cost the tracer.
  constexpr int streak = 3;
  constexpr int readings_between_attempts = 30;
  moves_ = has_moved ? moves_ + 1 : 0;
  stills_ = has_moved || !is_waiting ? 0 : stills_ % readings_between_attempts + 1;
  const int alarms = std::exchange(alarms_, 0);
  if (!context_.has_alarm) {
    // The thread may run just before the alarm is set, so the rest begins only after one more reading.
    if (stills_ == streak) context_.has_alarm = context_.channel->set_alarm();
  } else if (!is_waiting || moves_ >= streak || !context_.channel->set_alarm()) {
    context_.channel->clear_alarm();
    context_.has_alarm = false;
  } else {
    // One alarm is its going back to sleep. A second may be a pause, which a still loop is checked for.
    is_resting_ = !has_moved || alarms <= 1;
    if (is_resting_) moves_ = 0;
  }
}

}  // namespace loopscope::probes
