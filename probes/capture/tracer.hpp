#pragma once

#include <map>
#include <memory>
#include <random>

#include "probes/capture/traced_process.hpp"

namespace loopscope::probes {

/// The eBPF source: follows processes, and sends their events to a sink in order of time.
class Tracer {
 public:
  /// Throws Error, with the fix, when the probes cannot be loaded. The sink gets nothing before step().
  Tracer(const TraceOptions& options, trace::EventSink& sink);

  /// Throws Error, with the fix, unless the process can be read and has a runtime that is known.
  void attach(pid_t pid);
  /// Traces the process as soon as it runs a known runtime, and again after each exec. True if it does now.
  bool follow(pid_t pid);

  /// Waits for the next readings to be due, takes them, and sends on what is new.
  void step();
  bool has_targets() const { return !targets_.empty(); }
  /// Sends the remaining events, and ends the stream.
  void finish();

 private:
  struct Target {
    Descriptor handle;  ///< a pidfd
    Backoff looks;
    std::unique_ptr<Runtime> starting;  ///< keeps its files parsed until it is safe to probe
    std::unique_ptr<TracedProcess> process;
  };

  Target& add_target(pid_t pid);
  bool try_to_trace(pid_t pid, Target& target);
  TracedProcess* process_of(const record& hit);
  void wait_until(Instant deadline);
  void read_records();
  void note_lost_records(std::uint32_t total);
  trace::Duration next_wait(Instant now);

  Session session_;
  std::map<pid_t, Target> targets_;
  std::minstd_rand random_;
  Instant last_record_;
  std::uint32_t lost_records_ = 0;
  std::uint64_t lost_snapshots_ = 0;
  bool must_relocate_ = false;
  Instant next_heartbeat_;
};

}  // namespace loopscope::probes
