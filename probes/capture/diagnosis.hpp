// The lines of `loopscope doctor`.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace loopscope::probes {

struct Diagnosis {
  std::string subject;
  bool is_good = false;
  std::string text;  ///< with the fix, unless it is good
};

std::vector<Diagnosis> diagnose_host();
/// It only reads: no probe is placed.
std::vector<Diagnosis> diagnose_process(pid_t pid);

}  // namespace loopscope::probes
