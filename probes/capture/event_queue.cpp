#include "probes/capture/event_queue.hpp"

#include <algorithm>
#include <utility>

namespace loopscope::probes {

void EventQueue::cut_off(pid_t pid, Instant time) {
  for (trace::Event& event : waiting_) {
    if (event.thread.pid == pid) event.time = std::min<trace::Time>(event.time, time - origin_);
  }
}

void EventQueue::release(Instant time) {
  // Events pile up while a slow stack holds them back, and sorting them at each step would be costly.
  if (std::exchange(last_limit_, time) == time) return;
  std::ranges::stable_sort(waiting_, {}, &trace::Event::time);
  const auto end = std::ranges::upper_bound(waiting_, time - origin_, {}, &trace::Event::time);
  for (auto event = waiting_.begin(); event != end; ++event) {
    released_ = event->time = std::max(event->time, released_);
    sink_.on_event(*event);
  }
  waiting_.erase(waiting_.begin(), end);
}

}  // namespace loopscope::probes
