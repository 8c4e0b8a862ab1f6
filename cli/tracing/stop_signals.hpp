#pragma once

#include <csignal>
#include <map>

namespace loopscope::cli {

/// Turns SIGINT, SIGTERM and SIGHUP into a request to stop.
class StopSignals {
 public:
  StopSignals();
  /// They act as before again, so that nothing that waits later ignores them.
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  static bool received();
  /// Then the whole foreground job has had it.
  static bool came_from_terminal();

 private:
  std::map<int, struct sigaction> before_;
};

}  // namespace loopscope::cli
