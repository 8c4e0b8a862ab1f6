#pragma once

#include <pthread.h>

#include <memory>

#include "probes/runtime.hpp"

namespace loopscope::probes::ptrace {

/// Keeps a CPU awake while the thread that runs on it is stopped. Left idle, a virtual CPU halts, and a busy
/// host takes far longer to wake it than the stop itself lasts. The stand-in is a thread of the lowest
/// priority, so whatever else can run on that CPU does.
class StandIn {
 public:
  /// Null at the limit on threads.
  static std::unique_ptr<StandIn> start();
  StandIn();
  ~StandIn();
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;

  /// Goes to the CPU that the thread is on, unless the caller may not use that one. It stays until it is
  /// dismissed, or for a millisecond.
  void cover(trace::ThreadId thread);
  void dismiss();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  pthread_t thread_{};
  cpu_set_t allowed_{};
};

}  // namespace loopscope::probes::ptrace
