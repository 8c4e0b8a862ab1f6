#pragma once

#include "probes/process/process.hpp"
#include "probes/process/time_source.hpp"

namespace loopscope::probes {

struct Birth {
  pid_t id = 0;  ///< may be a thread's, whose parent is then that of its process
  pid_t parent = 0;
  pid_t process = 0;  ///< the same as `id`, unless that is a thread's
};

/// The machine that the tracer runs on: its clock, its processes, and the tracer's own job control.
class Host : public TimeSource {
 public:
  virtual trace::Duration unix_time() const = 0;

  /// Throws Error, with the fix, unless the process can be read.
  virtual void check_access(pid_t pid) const = 0;
  /// Never null: a process that does not exist has exited.
  virtual std::shared_ptr<Process> open(pid_t pid) = 0;
  /// The process that a thread or process id belongs to.
  virtual std::optional<pid_t> process_of(pid_t id) const = 0;
  /// Neither holds the tracer itself. The first call of new_processes gives all, and any may give one again.
  virtual std::vector<Birth> all_processes() = 0;
  virtual std::vector<Birth> new_processes() = 0;

  /// What could not be read since the last call, by any part of the tracer.
  virtual std::vector<trace::Lost> take_losses() = 0;

  /// Lets a Ctrl-Z that has been deferred take effect.
  virtual void allow_suspension() = 0;
  /// Whether the tracer may have been suspended since the last take_suspension.
  virtual bool is_suspension_pending() const = 0;
  /// The middle of the time since the last call, if that was `at_least` long and had a suspension in it.
  virtual std::optional<Instant> take_suspension(trace::Duration at_least) = 0;
  /// Whether the process is a child of the tracer's that is stopped, or has been.
  virtual bool was_ever_stopped(pid_t child) const = 0;
};

}  // namespace loopscope::probes
