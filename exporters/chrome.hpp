#pragma once

#include <memory>

#include "trace/byte_sink.hpp"
#include "trace/event.hpp"

namespace loopscope::exporters {

/// Streams events out in Chrome's trace event format, in bounded memory.
class ChromeTrace final : public trace::EventSink {
 public:
  explicit ChromeTrace(trace::ByteSink& output);
  ~ChromeTrace() override;

  void on_event(const trace::Event& event) override;
  /// Ends what is still open, marks the findings and closes the document. Call it once, after the last event.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace loopscope::exporters
