#pragma once

#include "probes/capture/session.hpp"
#include "probes/process/descriptors.hpp"

namespace loopscope::probes {

/// Notices a loop that polls fast and never sleeps, and finds out what keeps it awake.
class SpinMonitor {
 public:
  SpinMonitor(Session& session, trace::ThreadId thread)
      : session_(session), thread_(thread), descriptors_(thread.pid) {}

  /// Call it at each reading. It sends a LoopAwake now and then.
  void look(LoopReader& reader, const PollCounters& counters, Instant now);
  /// The counters come from another source from now on.
  void restart_count(const PollCounters& counters) {
    mark_.polls = counters.polls;
    mark_.ready = counters.ready;
  }
  /// Whether the last span looked like a spin, and its stacks are worth taking.
  bool is_suspicious() const { return is_suspicious_; }

  /// A snapshot has caught the thread as its poll returned this descriptor.
  void saw_ready(int fd) { seen_ready_ = fd; }

 private:
  struct Mark {
    Instant at;
    std::uint64_t polls = 0;
    std::uint64_t ready = 0;
    std::optional<CpuTimes> cpu;  ///< read only while the loop polls fast
    std::optional<std::uint64_t> io_bytes;
  };
  void blame_descriptor(std::optional<int> fd, trace::LoopAwake& awake);

  Session& session_;
  trace::ThreadId thread_;
  DescriptorNames descriptors_;
  Mark mark_;
  bool is_suspicious_ = false;
  std::string handle_;
  std::optional<int> seen_ready_;
  std::optional<int> ready_fd_;
  std::shared_ptr<bpf::Links> poll_watch_;
};

}  // namespace loopscope::probes
