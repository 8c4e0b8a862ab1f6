#pragma once

#include "probes/capture/traced_process.hpp"

namespace loopscope::probes {

/// One process that is followed, through every program that it execs. Those with a loop are traced.
class Target {
 public:
  enum class Origin : std::uint8_t {
    other,
    launched,  ///< it is held at its start, where every moment without probes is lost
    searched,  ///< its start has been missed anyway
  };

  /// A loop that has not polled since before `followed_since` has been held for all that time.
  Target(Session& session, pid_t pid, Instant followed_since);

  bool has_exited() const { return process_->has_exited(); }
  /// Whether the program that it ran has gone, by an exit or an exec.
  bool is_image_gone() const { return has_image_ && process_->is_image_gone(); }
  void end_image(Instant now);

  /// Examines the program now, but leaves it untraced.
  void examine();
  /// Examines it, and traces it if it can. True if it is traced, or needs no tracing.
  bool try_to_trace();
  /// The same, if it is time for that. False if it was not.
  bool try_if_due(Instant now);
  /// Whether it will do to come back to it now and then.
  bool is_resting(Instant now) const;

  /// Null while it is not traced.
  TracedProcess* traced() const { return traced_.get(); }
  bool has_runtime() const { return traced_ || (runtime_ && !is_launcher_); }
  bool is_young(Instant now) const { return attempts_.age(now) < std::chrono::milliseconds(200); }

  Origin origin = Origin::other;

 private:
  /// Forks are counted for a moment before the first probe goes in, since they stay slower ever after.
  struct ForkTrial {
    std::unique_ptr<ForkCounter> forks;
    Instant began;
  };

  bool is_traced_for_good() const { return traced_ && !traced_->runtime().is_provisional(); }
  bool recognise();
  bool needs_fork_trial() const;
  bool has_made_epoll_set(Instant now);
  void leave_out_epoll_loop();
  void count_if_unreadable(Process::Access access);

  Session& session_;
  std::shared_ptr<Process> process_;
  Instant followed_since_;
  bool has_image_ = false;
  Backoff attempts_;
  DutyCycle descriptor_checks_{{.per_cost = 200, .least = std::chrono::milliseconds(20)}};
  std::size_t epoll_sets_ = 0;  ///< at the last of those
  std::optional<Instant> unreadable_since_;
  bool is_launcher_ = false;
  std::optional<ForkTrial> trial_;
  std::unique_ptr<Runtime> runtime_;  ///< not traced yet, or never; it keeps the files parsed
  std::unique_ptr<TracedProcess> traced_;
};

}  // namespace loopscope::probes
