#pragma once

#include "probes/runtimes/libuv/library.hpp"

namespace loopscope::probes::libuv {

/// Finds the jobs that the pool's threads are running. libuv keeps no list of those, but each thread's stack
/// points to its own, just below the frame of the function that takes jobs.
class RunningJobs {
 public:
  explicit RunningJobs(const Library& library) : library_(library) {}
  /// Their items, as far as they can be found.
  std::set<Address> find(std::uint32_t pool_size);

 private:
  void find_threads();

  const Library& library_;
  std::map<pid_t, Address> frames_;  ///< null for a thread that is not the pool's
};

}  // namespace loopscope::probes::libuv
