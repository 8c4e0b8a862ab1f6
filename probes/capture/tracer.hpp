#pragma once

#include <functional>
#include <map>
#include <set>

#include "probes/capture/target.hpp"

namespace loopscope::probes {

/// Follows processes and their descendants, and sends their events to a sink in order of time.
class Tracer {
 public:
  /// The sink gets nothing before step().
  Tracer(const TraceOptions& options, Sources sources, trace::EventSink& sink);
  bool can_probe() const { return session_.can_probe(); }

  /// False unless it or a descendant has a known runtime. Throws Error, with the fix, if that cannot be told.
  /// Of many processes, most are traced only in later steps.
  bool attach(pid_t pid);
  /// Traces the process as soon as it runs a known runtime, and again after each exec. True if it does now.
  bool follow(pid_t pid);

  /// Like attach(), but it takes any process, and leaves it all to later steps.
  void adopt(pid_t pid);
  bool follows(pid_t pid) const { return targets_.contains(pid); }

  /// Waits for the next readings to be due, takes them, and sends on what is new.
  void step();
  /// Whether any process that was asked for still runs.
  bool has_targets() const { return !roots_.empty(); }
  /// Waits for the stacks that are being named, and sends every event up to the time that it returns.
  Instant flush();
  /// Only between flush() and the next step() may `visit` use a reader in any way.
  void for_each_process(const std::function<void(TracedProcess&)>& visit);
  /// Sends the remaining events, and ends the stream.
  void finish();

 private:
  Target& add_target(pid_t pid, Instant followed_since);
  std::vector<pid_t> add_descendants(std::vector<Birth> births, const std::function<bool(pid_t)>& is_ancestor,
                                     Instant followed_since);
  /// The process first, and then its descendants.
  std::vector<pid_t> add_tree(pid_t pid, Instant followed_since);
  void follow_births();
  void wake_next_in_turn();
  void drop_exited();
  /// For as long as those that are traced can wait.
  void trace_new_targets(Instant now);
  /// Null unless it is traced.
  TracedProcess* wake(pid_t pid);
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
  trace::Duration time_to_spare(Instant now) const;
  /// Passes on the events up to `time`, or up to the oldest stack that has no names yet.
  void release(Instant time);

  Session session_;
  std::map<pid_t, Target> targets_;
  std::set<pid_t> roots_;  ///< that the user asked for, as against their descendants
  std::set<pid_t> awake_;  ///< that the next step looks at; the others get a turn now and then
  pid_t last_in_turn_ = 0;
  Instant last_turns_;
  Instant last_added_;
  bool has_backlog_ = false;  ///< of targets that are due to be examined
  /// The host's processes, which one listing serves for any number of roots that come at once.
  std::vector<Birth> family_;
  Instant last_record_;
  std::uint32_t lost_records_ = 0;
  std::uint64_t lost_snapshots_ = 0;
  bool must_relocate_ = false;
  trace::Duration spare_time_{};  ///< by which the next step may be late
  Instant last_heartbeat_;
};

}  // namespace loopscope::probes
