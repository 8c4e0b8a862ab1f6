#pragma once

#include <sys/types.h>

#include <vector>

#include "probes/process/host.hpp"

namespace loopscope::probes {

/// Tells of processes as they appear, with no privilege. While none does, a call costs one small read.
class NewProcesses {
 public:
  NewProcesses();

  /// The first call gives every process. Any call may give one again.
  std::vector<Birth> take();

 private:
  Descriptor load_average_;
  pid_t newest_ = 0;
  std::vector<pid_t> unseen_;  ///< ids that were given out, but not yet in /proc
};

}  // namespace loopscope::probes
