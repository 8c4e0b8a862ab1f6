#pragma once

#include <map>

#include "probes/capture/loop/traced_loop.hpp"
#include "probes/capture/probe_budget.hpp"
#include "probes/process/backoff.hpp"
#include "probes/process/duty_cycle.hpp"

namespace loopscope::probes {

/// One program in one process, from when its runtime is recognised until it exits or execs.
class TracedProcess {
 public:
  TracedProcess(Session& session, Process& process, std::unique_ptr<Runtime> runtime, Instant followed_since);

  Process& process() const { return process_; }
  Runtime& runtime() const { return *runtime_; }
  std::map<pid_t, TracedLoop>& loops() { return loops_; }
  void poll();
  void on_record(const record& hit);
  void on_snapshot(TakenSnapshot taken);
  void on_records_lost();
  /// Takes the probes away for good. `reason` follows "because".
  void fall_back_to_sampling(std::string_view reason);
  void seen_alive(Instant time) { last_alive_ = std::max(last_alive_, time); }
  /// Its loops are read no more after `now`.
  void stop_reading(Instant now);
  /// It has been found gone at `now`, which may be long after it went.
  void end(Instant now);

 private:
  void emit(Instant time, pid_t tid, trace::Payload payload) {
    session_.events.add(time, {pid_, tid}, std::move(payload));
  }
  /// If the backend fails the thread's loop, that is counted as a loss, and the loop is sought anew.
  void attempt(pid_t tid, const std::function<void()>& action);
  void attach_probes();
  void detach_probes();
  void announce_timing();
  void adapt_detail(Instant now);
  void add_loop(pid_t tid, std::unique_ptr<LoopReader> reader, std::optional<Instant> found_by_probe);
  bool lacks_main_loop() const;
  void find_loops(Instant now);
  TracedLoop* loop_for(const record& hit);
  bool on_pool_record(const record& hit);

  Session& session_;
  Process& process_;
  pid_t pid_;
  Instant followed_since_;
  Instant traced_since_;
  Instant last_alive_;
  bool has_had_main_loop_ = false;
  std::shared_ptr<Runtime> runtime_;
  std::unique_ptr<Attachment> probes_;
  Timing timing_ = Timing::sampled;
  std::optional<ProbeBudget> budget_;  ///< set while the detail adapts
  std::map<pid_t, TracedLoop> loops_;
  std::vector<pid_t> ending_;   ///< loops that are gone, whose last records may be unread
  std::vector<pid_t> sighted_;  ///< threads whose loops the last search saw, and left to the probes
  std::map<pid_t, Backoff> other_threads_;
  DutyCycle listings_{{.per_cost = 500, .most = std::chrono::milliseconds(250)}};
};

}  // namespace loopscope::probes
