#pragma once

#include <sys/types.h>

#include <vector>

#include "trace/descriptor.hpp"

namespace loopscope::probes {

struct Birth {
  pid_t id = 0;  ///< may be a thread's, whose parent is then that of its process
  pid_t parent = 0;
};

/// Tells of processes as they appear, with no privilege. While none does, a look costs one small read.
class NewProcesses {
 public:
  NewProcesses();

  /// The first call gives every process. Any call may give one again.
  std::vector<Birth> look();

 private:
  Descriptor load_average_;
  pid_t newest_ = 0;
  std::vector<pid_t> unseen_;  ///< ids that were given out, but not yet in /proc
};

}  // namespace loopscope::probes
