#pragma once

#include <deque>
#include <map>

#include "trace/event.hpp"

namespace loopscope::trace {

/// Keeps the last seconds of a stream, in bounded memory, and can start a stream of its own from them.
class RecentEvents final : public EventSink {
 public:
  /// It keeps this long, plus the stall threshold.
  explicit RecentEvents(Duration span) : span_(span) {}

  void on_event(const Event& event) override;
  /// Sends RecordingBegan, the state of things where the kept events start, and those. Returns the time that
  /// has become zero.
  Time replay(EventSink& sink) const;

 private:
  void forget_oldest();

  Duration span_;
  RecordingBegan began_;
  std::deque<Event> events_;
  std::size_t weight_ = 0;
  Time start_{};
  /// The last forgotten event of each sort that still holds, in an order that a reader can take.
  std::map<std::pair<ThreadId, std::size_t>, Payload> standing_;
};

}  // namespace loopscope::trace
