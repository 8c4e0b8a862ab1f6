#pragma once

#include <memory>

#include "trace/byte_sink.hpp"
#include "trace/event.hpp"

namespace loopscope::trace {

/// Writes a recording. A chunk goes out when it is full, when it spans a second, and at RecordingEnded, so a
/// tracer that is killed loses a second at most.
class RecordingWriter final : public EventSink {
 public:
  explicit RecordingWriter(ByteSink& output);
  ~RecordingWriter() override;

  void on_event(const Event& event) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace loopscope::trace
