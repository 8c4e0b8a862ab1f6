#include "probes/ptrace/stand_in.hpp"

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <system_error>
#include <thread>

#include "probes/target/procfs.hpp"

namespace loopscope::probes::ptrace {

/// It has no lock, since the stand-in can be kept off its CPU for any length of time.
struct StandIn::Shared {
  void serve() {
    for (int seen = calls; !is_retired; seen = calls) {
      while (Clock::now() < until.load()) ::sched_yield();
      calls.wait(seen);
    }
  }
  void call() {
    ++calls;
    calls.notify_one();
  }

  std::atomic<int> calls = 0;
  std::atomic<Instant> until;
  std::atomic<bool> is_retired = false;
};

std::unique_ptr<StandIn> StandIn::start() {
  try {
    return std::make_unique<StandIn>();
  } catch (const std::system_error&) {
    return nullptr;
  }
}

StandIn::StandIn() : shared_(std::make_shared<Shared>()) {
  std::thread thread([shared = shared_] { shared->serve(); });
  thread_ = thread.native_handle();
  const sched_param no_priority{};
  // At the normal priority it would compete with the thread that it covers, so it is then allowed nowhere.
  if (::pthread_setschedparam(thread_, SCHED_IDLE, &no_priority) == 0)
    ::sched_getaffinity(0, sizeof allowed_, &allowed_);
  thread.detach();
}

StandIn::~StandIn() {
  // Beside a spinning thread it would wait long for its turn to end.
  ::pthread_setaffinity_np(thread_, sizeof allowed_, &allowed_);
  shared_->is_retired = true;
  shared_->call();
}

void StandIn::cover(trace::ThreadId thread) {
  const auto cpu = cpu_of(thread);
  if (!cpu || !CPU_ISSET(*cpu, &allowed_)) return;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(*cpu, &only);
  if (::pthread_setaffinity_np(thread_, sizeof only, &only) != 0) return;
  shared_->until = Clock::now() + std::chrono::milliseconds(1);
  shared_->call();
}

void StandIn::dismiss() { shared_->until = Instant{}; }

}  // namespace loopscope::probes::ptrace
