#pragma once

#include <vector>

#include "probes/process/time_source.hpp"
#include "trace/event.hpp"

namespace loopscope::probes {

/// Puts events from the kernel, and from the tracer's own readings, into one order of time.
class EventQueue {
 public:
  EventQueue(trace::EventSink& sink, Instant origin) : sink_(sink), origin_(origin) {}

  /// When the recording began.
  Instant origin() const { return origin_; }
  void add(Instant time, trace::ThreadId thread, trace::Payload payload) {
    if (time <= last_limit_) last_limit_.reset();
    waiting_.push_back({time - origin_, thread, std::move(payload)});
  }
  /// Moves a process's events that are later than `time` back to it.
  void cut_off(pid_t pid, Instant time);
  /// Passes on the events up to `time`. One that comes later still, with an earlier time, is moved up to it.
  void release(Instant time);
  Instant released_until() const { return origin_ + released_; }

 private:
  trace::EventSink& sink_;
  Instant origin_;
  trace::Time released_{};
  std::optional<Instant> last_limit_;
  std::vector<trace::Event> waiting_;
};

}  // namespace loopscope::probes
