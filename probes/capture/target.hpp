#pragma once

#include "probes/capture/traced_process.hpp"

namespace loopscope::probes {

/// One process that is followed, through every program that it execs. Those with a loop are traced.
class Target {
 public:
  Target(Session& session, pid_t pid);

  bool has_exited() const { return process_->has_exited(); }
  /// Whether the program that it ran has gone, by an exit or an exec.
  bool is_image_gone() const { return has_image_ && process_->is_image_gone(); }
  void end_image(Instant now);

  /// Examines the program now. True if it is traced, or needs no tracing. A loop that has not polled since
  /// before `followed_since` has been held for all that time.
  bool try_to_trace(Instant followed_since);
  /// Takes the readings that are due.
  void poll(Instant now);

  /// Null while it is not traced.
  TracedProcess* traced() const { return traced_.get(); }
  bool has_runtime() const { return traced_ || (runtime_ && !is_launcher_); }
  bool is_young(Instant now) const { return attempts_.age(now) < std::chrono::milliseconds(200); }

  bool is_root = false;  ///< the user asked for it, as against its being a descendant

 private:
  void leave_out_epoll_loop();
  void count_if_unreadable(Process::Access access);

  Session& session_;
  std::shared_ptr<Process> process_;
  bool has_image_ = false;
  Backoff attempts_;
  std::optional<Instant> unreadable_since_;
  bool is_launcher_ = false;
  std::unique_ptr<Runtime> runtime_;  ///< not traced yet, or never; it keeps the files parsed
  std::unique_ptr<TracedProcess> traced_;
};

}  // namespace loopscope::probes
