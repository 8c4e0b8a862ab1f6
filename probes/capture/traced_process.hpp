#pragma once

#include <map>

#include "probes/backoff.hpp"
#include "probes/capture/traced_loop.hpp"

namespace loopscope::probes {

/// One program in one process, from when its runtime is recognised until it exits or execs.
class TracedProcess {
 public:
  /// `image` is the process's memory file, opened before the runtime was recognised.
  TracedProcess(Session& session, pid_t pid, Descriptor image, std::unique_ptr<Runtime> runtime);

  bool is_gone() const;
  void poll();
  void on_record(const record& hit);
  void on_snapshot(const snapshot_record& hit);
  void on_records_lost();
  void end(Instant time) { emit(time, 0, trace::ProcessEnded{}); }

 private:
  void emit(Instant time, pid_t tid, trace::Payload payload) {
    session_.events.add(time, {pid_, tid}, std::move(payload));
  }
  void attach_probes();
  TracedLoop::Timing timing() const;
  void find_loops(Instant now);
  TracedLoop* loop_for(const record& hit);
  bool on_pool_record(const record& hit);

  Session& session_;
  pid_t pid_;
  Descriptor image_;
  std::unique_ptr<Runtime> runtime_;
  std::shared_ptr<bpf::Links> poll_watch_;
  bpf::Links probes_;
  std::map<pid_t, TracedLoop> loops_;
  std::vector<pid_t> ending_;  ///< loops that are gone, whose last records may be unread
  std::map<pid_t, Backoff> other_threads_;
  Instant next_listing_;
};

}  // namespace loopscope::probes
