#pragma once

#include <map>

#include "probes/capture/governor.hpp"
#include "probes/capture/loop_search.hpp"

namespace loopscope::probes {

/// One program in one process, from when its runtime is recognised until it exits or execs.
class TracedProcess {
 public:
  TracedProcess(Session& session, Process& process, std::unique_ptr<Runtime> runtime, Instant followed_since,
                std::optional<double> forks_per_second);
  ~TracedProcess();
  TracedProcess(const TracedProcess&) = delete;
  TracedProcess& operator=(const TracedProcess&) = delete;

  Process& process() const { return process_; }
  Runtime& runtime() const { return *runtime_; }
  std::map<pid_t, TracedLoop>& loops() { return loops_; }
  void poll();
  /// Whether the last poll found nothing that could change without a record, or a new thread.
  bool is_resting() const { return is_resting_; }
  /// As for a loop.
  std::optional<Instant> calm_as_of(Instant now) const;
  void on_new_thread() { search_.on_new_thread(); }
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
  /// If the process proves not to take probes, it is sampled for good.
  void try_probes(const std::function<void()>& action);
  void attach_probes();
  void add_new_probes();
  void detach_probes();
  void announce_timing();
  void adapt_detail(Instant now);
  void add_loop(pid_t tid, std::unique_ptr<LoopReader> reader, std::optional<Instant> found_by_probe);
  bool lacks_main_loop() const;
  void find_loops(Instant now);
  void read_pool();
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
  std::vector<std::unique_ptr<Attachment>> later_probes_;
  Timing timing_ = Timing::sampled;
  std::optional<Governor> governor_;  ///< set while the detail adapts
  LoopSearch search_{session_, process_, *runtime_};
  std::map<pid_t, TracedLoop> loops_;
  std::vector<pid_t> ending_;  ///< loops that are gone, whose last records may be unread
  bool has_pool_work_ = false;
  bool is_resting_ = false;
};

}  // namespace loopscope::probes
