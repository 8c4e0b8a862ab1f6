#pragma once

#include "probes/capture/loop/park_monitor.hpp"
#include "probes/capture/loop/probe_watchdog.hpp"
#include "probes/capture/loop/progress_estimator.hpp"
#include "probes/capture/loop/record_decoder.hpp"
#include "probes/capture/loop/rest_monitor.hpp"
#include "probes/capture/loop/triggers.hpp"

namespace loopscope::probes {

/// One thread's loop. It finds out where the loop is, and hands its records and readings to the parts that
/// make events of them.
class TracedLoop {
 public:
  /// A loop that a probe has found needs no locating: its own records follow from `found_by_probe` on.
  TracedLoop(Session& session, Process& process, pid_t tid, SharedLoop loop, Timing timing,
             Instant followed_since, std::optional<Instant> found_by_probe);
  TracedLoop(const TracedLoop&) = delete;
  TracedLoop& operator=(const TracedLoop&) = delete;

  /// Finds out from outside where the loop is, and says so.
  void locate();
  /// For a timed loop that may be held in its prepare phase, which began without a probe.
  void correct_phase();
  void change_timing(Timing timing);
  /// The thread has gone on to run another loop.
  void replace_reader(std::unique_ptr<LoopReader> reader) { context_.loop.reader = std::move(reader); }
  /// Takes the readings that are due. False once the loop is gone.
  bool poll();
  /// No reading is to come after `now`.
  void stop_reading(Instant now);
  /// Accounts for the time until then, if it rests.
  void report_rest(Instant until);
  void on_record(const record& hit);
  void on_snapshot(TakenSnapshot taken);

  LoopReader& reader() const { return context_.reader(); }
  Address address() const { return reader().address(); }
  Instant found_at() const { return context_.found_at; }
  bool is_held() const { return triggers_.is_held(); }
  /// Whether it needs no reading until its next record.
  bool is_resting() const { return rest_.is_resting(); }
  /// If its records tell all but a stall, the earliest time from which one could count. Otherwise empty.
  std::optional<Instant> calm_as_of(Instant now) const;
  bool take_disorder() { return decoder_.take_disorder(); }
  bool are_probes_silent() const { return watchdog_.has_expired(); }
  std::uint64_t take_sampled_polls() { return progress_.take_polls(); }
  /// The processes that its thread has started since the last call. The first call starts the count.
  std::uint64_t take_forks();

 private:
  void announce(Instant time, trace::Duration held_for);
  void publish_addresses();
  void end_rest(Instant stirred_at);

  LoopContext context_;
  Instant followed_since_;
  std::optional<loop_addresses> published_;
  RecordDecoder decoder_{context_};
  ProbeWatchdog watchdog_;
  ParkMonitor parks_{context_};
  PauseMonitor pauses_{context_};
  ProgressEstimator progress_{context_, pauses_};
  RestMonitor rest_{context_};
  std::unique_ptr<ForkCounter> forks_;
  Triggers triggers_{context_};
};

}  // namespace loopscope::probes
