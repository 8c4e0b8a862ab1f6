#pragma once

#include <atomic>

#include "probes/backends/ptrace/page_cache.hpp"
#include "probes/backends/ptrace/sampler.hpp"
#include "probes/backends/ptrace/short_io_guard.hpp"
#include "probes/backends/ptrace/stop.hpp"
#include "probes/process/live/process_memory.hpp"

namespace loopscope::probes::ptrace {

/// Takes snapshots of one running thread, by stopping it unless that could cut a long read or write short.
class ThreadReader {
 public:
  /// `stop_count` goes up as a stop begins, and again as it ends.
  ThreadReader(trace::ThreadId thread, std::atomic<std::uint64_t>& stop_count)
      : thread_(thread),
        stop_count_(stop_count),
        live_(thread.pid),
        memory_(thread.pid, live_),
        heap_(thread.pid, live_),
        transfers_(thread) {}

  bool is_running() { return transfers_.is_running(); }
  /// Empty if it did without a stop. The snapshot then has only its language's frames, or none.
  std::optional<Stop::Result> read(const Sampler::Order& order, TakenSnapshot& out);

 private:
  Snapshot read_running(const loop_addresses& addresses);
  void add_task(Snapshot& taken, const loop_addresses& addresses);
  std::optional<Snapshot> read_unless_safe_to_stop(const Sampler::Order& order);
  Stop::Result read_stopped(const loop_addresses& addresses, TakenSnapshot& out);

  trace::ThreadId thread_;
  std::atomic<std::uint64_t>& stop_count_;
  trace::Duration usual_stop_{};  ///< a moving average
  int averaged_stops_ = 0;
  ProcessMemory live_;
  PageCache memory_;
  PageCache heap_;  ///< for tasks, which only some snapshots get
  TaskReader tasks_;
  ShortIoGuard transfers_;
};

}  // namespace loopscope::probes::ptrace
