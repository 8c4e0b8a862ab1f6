#pragma once

namespace loopscope::cli {

/// Turns SIGINT, SIGTERM and SIGHUP into a request to stop.
class StopSignals {
 public:
  StopSignals();

  bool received() const;
  /// Then the whole foreground job has had it.
  bool came_from_terminal() const;
};

}  // namespace loopscope::cli
