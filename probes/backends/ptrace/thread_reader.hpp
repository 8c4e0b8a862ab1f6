#pragma once

#include <atomic>

#include "probes/backends/ptrace/page_cache.hpp"
#include "probes/backends/ptrace/sampler.hpp"
#include "probes/backends/ptrace/short_io_guard.hpp"
#include "probes/backends/ptrace/stop.hpp"

namespace loopscope::probes::ptrace {

/// What other threads may ask about the stops.
struct StopRecord {
  std::atomic<std::uint64_t> mark = 0;  ///< odd during a stop
  std::atomic<trace::Duration> usual_length{};
};

/// Takes snapshots of one running thread, by stopping it unless that could cut a long read or write short.
class ThreadReader {
 public:
  ThreadReader(trace::ThreadId thread, StopRecord& stops)
      : thread_(thread), stops_(stops), live_(thread.pid), memory_(thread.pid, live_), transfers_(thread) {}

  bool is_running() { return transfers_.is_running(); }
  /// Empty if it did without a stop. The snapshot then has only JavaScript's frames, or none.
  std::optional<Stop::Result> read(const Sampler::Order& order, TakenSnapshot& out);

 private:
  Snapshot read_running(const loop_addresses& addresses);
  Stop::Result read_stopped(const loop_addresses& addresses, TakenSnapshot& out);

  trace::ThreadId thread_;
  StopRecord& stops_;
  ProcessMemory live_;
  PageCache memory_;
  ShortIoGuard transfers_;
};

}  // namespace loopscope::probes::ptrace
