#pragma once

#include "trace/event.hpp"

namespace loopscope::exporters {

/// Turns a stream of events into one document, in bounded memory.
class Exporter : public trace::EventSink {
 public:
  /// Writes what is left and closes the document. Call it once, after the last event.
  virtual void finish() = 0;
};

}  // namespace loopscope::exporters
