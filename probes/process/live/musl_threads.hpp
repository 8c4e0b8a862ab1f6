#pragma once

#include <map>

#include "probes/process/duty_cycle.hpp"
#include "probes/process/process.hpp"

namespace loopscope::probes {

/// Finds the descriptors of a musl process's threads. Each lies just above its thread's stack, starts with
/// its own address, holds the thread's id, and is linked with the others in a ring.
class MuslThreads {
 public:
  /// Null if there is none, as in a process with another C library.
  Address descriptor_of(const Process& process, pid_t tid);

 private:
  void find_any(const Process& process);
  void walk_ring(const Memory& memory, Address start);

  std::map<pid_t, Address> known_;  ///< by the id in the thread's own PID namespace
  DutyCycle searches_{{.per_cost = 100}};
};

}  // namespace loopscope::probes
