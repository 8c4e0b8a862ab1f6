#pragma once

#include "probes/capture/traced_process.hpp"

namespace loopscope::probes {

/// One process that is followed, through every program that it execs. Those with a loop are traced.
class Target {
 public:
  Target(Session& session, pid_t pid);

  bool has_exited() const;
  /// Whether the program that it ran has gone, by an exit or an exec.
  bool is_image_gone() const;
  void end_image(Instant now);

  /// Looks at the program now. True if it is traced, or needs no tracing. A loop that has not polled since
  /// before `watched_since` has been held for all that time.
  bool try_to_trace(Instant watched_since);
  /// Takes the readings that are due.
  void poll(Instant now);

  /// Null while it is not traced.
  TracedProcess* process() const { return process_.get(); }
  bool has_runtime() const { return process_ || (runtime_ && !is_launcher_); }
  bool is_young(Instant now) const { return looks_.age(now) < std::chrono::milliseconds(200); }

  bool is_root = false;  ///< the user asked for it, as against its being a descendant

 private:
  Session& session_;
  pid_t pid_;
  Descriptor handle_;  ///< a pidfd
  Descriptor image_;   ///< its memory file, opened before its program was looked at
  Backoff looks_;
  bool is_launcher_ = false;
  std::unique_ptr<Runtime> runtime_;  ///< not traced yet, or never; it keeps the files parsed
  std::unique_ptr<TracedProcess> process_;
};

}  // namespace loopscope::probes
