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
  /// Of the threads that `find` has come across, together.
  std::optional<CpuTimes> cpu_times() const;
  /// The syscall that most of them are asleep in, with what one of those waits on.
  std::optional<trace::Blocked> common_sleep() const;

 private:
  void find_threads();

  const Library& library_;
  std::map<pid_t, Address> frames_;  ///< null for a thread that is not the pool's
};

}  // namespace loopscope::probes::libuv
