#pragma once

#include <functional>
#include <map>

#include "probes/capture/target.hpp"

namespace loopscope::probes {

/// Follows processes and their descendants, and sends their events to a sink in order of time.
class Tracer {
 public:
  /// The sink gets nothing before step().
  Tracer(const TraceOptions& options, Sources sources, trace::EventSink& sink);
  bool can_probe() const { return session_.can_probe(); }

  /// False unless it or a descendant has a known runtime. Throws Error, with the fix, if that cannot be told.
  bool attach(pid_t pid);
  /// Traces the process as soon as it runs a known runtime, and again after each exec. True if it does now.
  bool follow(pid_t pid);

  /// Like attach(), but it takes any process, and says nothing of one that cannot be traced.
  void adopt(pid_t pid);
  bool follows(pid_t pid) const { return targets_.contains(pid); }

  /// Waits for the next readings to be due, takes them, and sends on what is new.
  void step();
  /// Whether any process that was asked for still runs.
  bool has_targets() const;
  /// Waits for the stacks that are being named, and sends every event up to the time that it returns.
  Instant flush();
  /// Only between flush() and the next step() may `visit` use a reader in any way.
  void for_each_process(const std::function<void(TracedProcess&)>& visit);
  /// Sends the remaining events, and ends the stream.
  void finish();

 private:
  Target& add_target(pid_t pid);
  std::vector<pid_t> add_descendants(std::vector<Birth> births,
                                     const std::function<bool(pid_t)>& is_ancestor);
  /// True if it or a descendant has a known runtime.
  bool add_tree(pid_t pid, Instant followed_since);
  TracedProcess* process_of(const record& hit);
  SnapshotReader snapshot_reader();
  /// Reads the records and ends the processes that have gone. Gives the time up to which both are known.
  Instant catch_up();
  /// Between batches, it passes on the events up to `settled`.
  void read_records(Instant settled);
  /// Ctrl-Z stops a command together with loopscope, and that must not look like a stall.
  void note_suspension();
  void send_losses(Instant now);
  void note_lost_snapshots(std::uint64_t total);
  void note_lost_records(std::uint32_t total);
  trace::Duration next_wait(Instant now) const;
  /// Passes on the events up to `time`, or up to the oldest stack that has no names yet.
  void release(Instant time);

  Session session_;
  std::map<pid_t, Target> targets_;
  Instant last_record_;
  std::uint32_t lost_records_ = 0;
  std::uint64_t lost_snapshots_ = 0;
  bool must_relocate_ = false;
  Instant next_heartbeat_;
};

}  // namespace loopscope::probes
