// What happens when loopscope itself is suspended, as by Ctrl-Z.
#pragma once

#include <optional>
#include <shared_mutex>

#include "probes/process/time_source.hpp"

namespace loopscope::probes {

/// Tells when it has been. It takes over SIGCONT.
class SuspensionDetector {
 public:
  SuspensionDetector();

  bool is_pending() const;
  /// The middle of the time since the last call, if that was `at_least` long and had a suspension in it.
  std::optional<Instant> take(trace::Duration at_least);

 private:
  Instant last_check_ = Clock::now();
};

/// Keeps Ctrl-Z from suspending loopscope while it holds a thread, which would suspend the target with it.
/// Call it on the main thread, before starting any other that is to outlive the call.
void defer_suspension();
/// A deferred Ctrl-Z waits until no such lock is held.
std::shared_lock<std::shared_mutex> hold_off_suspension();
/// Lets a deferred Ctrl-Z take effect. If the main thread is slow to call this, another does.
void allow_suspension();

}  // namespace loopscope::probes
