#pragma once

#include "trace/event.hpp"

namespace loopscope::trace {

/// Sends each event to two sinks. The second may be null.
class Tee final : public EventSink {
 public:
  Tee(EventSink& first, EventSink* second) : first_(first), second_(second) {}

  void on_event(const Event& event) override {
    first_.on_event(event);
    if (second_ != nullptr) second_->on_event(event);
  }

 private:
  EventSink& first_;
  EventSink* second_;
};

}  // namespace loopscope::trace
