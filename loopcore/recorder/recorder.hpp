// Records the process's own loops and pool, with no privilege. See docs/loopcore.md.
#pragma once

#include <chrono>
#include <memory>

#include "trace/event.hpp"

namespace loopcore {

struct RecorderOptions {
  /// The shortest hold-up that the analysis is to call a finding.
  std::chrono::nanoseconds stall_threshold = std::chrono::milliseconds(100);
};

/// While it lives, a thread of its own sends `sink` the events of every loop and pool job, in order of time
/// and some 20 ms behind. That thread also samples the loops, so a stall is reported while it lasts.
class Recorder {
 public:
  /// Throws std::logic_error if another is recording.
  explicit Recorder(loopscope::trace::EventSink& sink, RecorderOptions options = {});
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  /// Like stop(), but drops the sink's exception.
  ~Recorder();

  /// Sends what is left, up to RecordingEnded. An exception from the sink has ended the recording early,
  /// and comes out of here.
  void stop();

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace loopcore
