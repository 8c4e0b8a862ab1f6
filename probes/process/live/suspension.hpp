#pragma once

#include <optional>

#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes {

/// Tells when loopscope itself has been suspended, as by Ctrl-Z. It takes over SIGCONT.
class SuspensionWatch {
 public:
  SuspensionWatch();

  /// Whether one may have come since the last look.
  bool is_pending() const;
  /// The middle of the time since the last look, if that was `at_least` long and had a suspension in it.
  std::optional<Instant> look(trace::Duration at_least);

 private:
  Instant last_look_ = Clock::now();
};

}  // namespace loopscope::probes
