#pragma once

#include <map>
#include <optional>

#include "trace/analysis/detectors/saturation_detector.hpp"
#include "trace/analysis/state/loop_state.hpp"

namespace loopscope::trace {

/// One process: its loops that have not ended, and its pool.
class ProcessState {
 public:
  static constexpr std::size_t max_loops = 1024;

  explicit ProcessState(Context context) : context_(std::move(context)) {}
  ProcessState(const ProcessState&) = delete;
  ProcessState& operator=(const ProcessState&) = delete;

  void on(Time now, const ProcessFound& event);
  void on(Time now, const DetailChanged& event);
  void on(Time now, const JobOrigin& event) { saturation_.add(now, event); }

  template <class PoolEvent>
  void on_pool(Time now, ThreadId thread, const PoolEvent& event) {
    has_pool_ = true;
    advance_pool(now);
    pool_.on(thread, event);
    saturation_.observe(pool_);
    if constexpr (std::is_same_v<PoolEvent, PoolSampled>) saturation_.add(now, event);
  }

  /// Null for a thread that has no loop.
  LoopState* find_loop(std::int32_t tid);
  /// Null when there is no room for another.
  LoopState* add_loop(Time now, ThreadId thread, const LoopFound& found);
  std::optional<LoopReport> end_loop(Time now, std::int32_t tid);

  void advance(Time now);
  /// Whether advance has nothing to do until the next event.
  bool is_settled() const;
  void lose_events();
  /// Forgets what has been counted, but not where the loops and the jobs are.
  void restart_figures(Time now);
  /// Ends every finding that is still going on.
  void cut_off(Time now, const Ending& ending = {});
  /// The same, as the process ends.
  void end(Time now, const ProcessEnded& event);
  void add_to(Report& report, Time now) const;
  void add_to(Status& status) const;
  std::uint64_t jobs_dropped() const { return pool_.jobs_dropped(); }

 private:
  void advance_pool(Time now);
  void forget_jobs();
  void count_time_at_detail(Time now);
  ProcessReport summary(Detail detail) const;

  Context context_;
  std::optional<std::uint32_t> exit_status_;
  std::string death_;
  std::optional<Detail> finest_detail_;
  Time detail_since_ = context_.traced_since;
  Duration timed_{}, untimed_{};  ///< up to then
  std::map<std::int32_t, LoopState> loops_;
  bool has_pool_ = false;
  PoolState pool_{context_};
  SaturationDetector saturation_{context_};
};

}  // namespace loopscope::trace
