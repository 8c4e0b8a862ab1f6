#pragma once

#include <map>

#include "probes/capture/loop/traced_loop.hpp"
#include "probes/process/backoff.hpp"
#include "probes/process/duty_cycle.hpp"

namespace loopscope::probes {

/// Follows one process's threads as they come and go, and looks for a loop on each that has none yet.
class LoopSearch {
 public:
  struct Findings {
    std::vector<std::pair<pid_t, std::unique_ptr<LoopReader>>> loops;
    std::vector<pid_t> exited;  ///< of the threads that have a loop
    bool has_missed_main_loop = false;
  };

  LoopSearch(Session& session, Process& process, Runtime& runtime)
      : session_(session), process_(process), runtime_(runtime) {}

  /// `has_markers` is whether probes announce each new loop. A process that rests gets no new thread unseen.
  Findings run(const std::map<pid_t, TracedLoop>& known, bool has_markers, bool was_resting, Instant now);
  void on_new_thread() { has_new_thread_ = true; }
  /// Forgets what it has tried.
  void restart();
  /// Whether a loop may turn up at any moment.
  bool is_urgent(Instant now) const;

 private:
  struct Thread {
    Backoff searches;
    bool is_ruled_out = false;
  };
  void list_threads(const std::map<pid_t, TracedLoop>& known, Instant now, Findings& findings);
  bool is_past_its_start(pid_t tid);

  Session& session_;
  Process& process_;
  Runtime& runtime_;
  std::map<pid_t, Thread> others_;  ///< that have no loop
  std::vector<pid_t> sighted_;      ///< threads whose loops the last run saw, and left to the markers
  bool has_new_thread_ = true;
  Instant last_listing_;
  DutyCycle listings_{{.per_cost = 2000, .most = std::chrono::milliseconds(250)}};
};

}  // namespace loopscope::probes
