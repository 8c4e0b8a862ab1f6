#pragma once

#include <array>
#include <optional>
#include <string>

#include "trace/analysis/detectors/convoy_detector.hpp"
#include "trace/analysis/detectors/spin_detector.hpp"
#include "trace/analysis/detectors/stall_detector.hpp"
#include "trace/analysis/detectors/wakeup_notes.hpp"
#include "trace/analysis/profile/busy_profile.hpp"
#include "trace/analysis/state/phase_statistics.hpp"

namespace loopscope::trace {

/// Everything that is known of one loop.
class LoopState {
 public:
  LoopState(const Context& context, ThreadId thread, Time found)
      : context_(context),
        thread_(thread),
        last_event_(found),
        phases_(found),
        overload_(context, thread),
        stalls_(context, thread, overload_),
        spins_(context, thread),
        convoys_(context, thread),
        wakeups_(context, thread) {}
  LoopState(const LoopState&) = delete;
  LoopState& operator=(const LoopState&) = delete;

  void on(Time now, const LoopFound& event);
  void on(Time now, const PhaseBegan& event);
  void on(Time now, const IterationBegan& event);
  void on(Time now, const Polled& event);
  void on(Time now, const TimerFired& event);
  void on(Time now, const QueueDepth& event);
  void on(Time now, const LoopSampled& event);
  void on(Time now, const CallbackBegan& event);
  void on(Time now, const CallbackEnded& event);
  void on(Time now, const DrainBegan& event);
  void on(Time now, const DrainEnded& event);
  void on(Time now, const StallSample& event);
  void on(Time now, const StackSample& event);
  void on(Time /*now*/, const Blocked& event) { stalls_.add(event); }
  void on(Time /*now*/, const Paused& event) { stalls_.add(event); }
  void on(Time /*now*/, const Throttled& event) { stalls_.add(event); }
  void on(Time now, const LoopAwake& event) { spins_.add(now, event); }
  void on(Time now, const LoopWoken& event) { wakeups_.add(now, event); }

  void advance(Time now);
  /// Whether advance has nothing to do until the next event.
  bool is_settled() const {
    return !stalls_.is_held() && !spins_.since() && !convoys_.since() && !overload_.is_busy();
  }
  void change_detail(Time now);
  void lose_events();
  void restart_figures(Time now);
  void cut_off(Time now, const Ending& ending);
  /// By the samples of a stall that goes on.
  bool is_out_of_heap(Time now) const {
    return is_giving_up_ || heap_full_at_ >= now - stalls_.held_for(now);
  }

  LoopReport report(Time now) const;
  LoopStatus status(Time now) const;
  void add_unfinished(std::vector<Finding>& findings, Time now) const;

 private:
  /// Spans that follow each other, of which the last may be open.
  class Spans {
   public:
    void begin(Time now);
    void end(Time now);
    void restart(Time now);
    std::optional<Distribution> distribution(Time now) const;

   private:
    std::optional<Time> began_;
    Histogram lengths_;
  };

  void enter(Time now, Phase phase);
  void end_spans(Time now);
  /// The report, without the profile.
  LoopReport totals(Time now) const;

  const Context& context_;
  ThreadId thread_;
  std::string name_;
  std::string thread_name_;
  Time last_event_;  ///< of those that show where the loop is
  PhaseStatistics phases_;
  BusyProfile profile_;
  OverloadDetector overload_;
  StallDetector stalls_;
  SpinDetector spins_;
  ConvoyDetector convoys_;
  WakeupNotes wakeups_;
  std::array<std::optional<QueueReport>, queue_names.size()> queues_;
  std::array<std::optional<std::uint64_t>, queue_names.size()> depths_;
  std::optional<Phase> phase_;
  std::optional<Time> heap_full_at_;
  bool is_giving_up_ = false;  ///< the runtime is in its handler for a heap that has run out
  Histogram timer_delay_;
  Spans callbacks_;
  Spans drains_;
};

}  // namespace loopscope::trace
