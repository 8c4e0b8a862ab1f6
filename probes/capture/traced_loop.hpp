#pragma once

#include "probes/backends/ptrace/poll_estimator.hpp"
#include "probes/capture/phase_order.hpp"
#include "probes/capture/spin_monitor.hpp"
#include "probes/capture/stack_sampler.hpp"
#include "probes/capture/stall_monitor.hpp"
#include "probes/capture/wakeup_monitor.hpp"

namespace loopscope::probes {

/// One thread's loop. Its probes' records, and readings taken from outside, become its events.
class TracedLoop {
 public:
  /// Where the loop's phases and polls come from.
  enum class Timing : std::uint8_t { sampled, probes_and_tracepoints, probes };

  /// A loop that a probe has found needs no looking at: its own records follow from `found_by_probe` on.
  TracedLoop(Session& session, trace::ThreadId thread, SharedLoop loop, Timing timing, Instant watched_since,
             std::optional<Instant> found_by_probe = std::nullopt);
  ~TracedLoop();
  TracedLoop(const TracedLoop&) = delete;
  TracedLoop& operator=(const TracedLoop&) = delete;

  /// Finds out from outside where the loop is, and says so.
  void locate();
  void change_timing(Timing timing);
  /// The thread has gone on to run another loop.
  void replace_reader(std::unique_ptr<LoopReader> reader);
  /// Takes the readings that are due. False once the loop is gone.
  bool poll();
  void on_record(const record& hit);
  void on_callback(const record& hit, std::string name) {
    emit(time_of(hit), trace::CallbackBegan{std::move(name)});
  }
  void on_snapshot(TakenSnapshot taken);
  void on_job_origin(TakenSnapshot taken);
  Address address() const { return reader().address(); }
  Instant found_at() const { return found_at_; }
  LoopReader& reader() const { return *loop_.reader; }
  /// Whether the last reading found that it had not polled for a while.
  bool is_held() const { return is_held_; }
  /// True once, when the probes have proved to be on the wrong instructions.
  bool take_disorder() { return std::exchange(is_out_of_order_, false); }
  /// The polls that sampling has counted since the last call.
  std::uint64_t take_sampled_polls() { return std::exchange(sampled_polls_, 0); }

 private:
  /// The totals that LoopSampled events have accounted for.
  struct Progress {
    Instant at;
    std::uint64_t polls = 0;
    trace::Duration waited{};
    std::optional<std::uint64_t> iterations;
  };

  void emit(Instant time, trace::Payload payload) { session_.events.add(time, thread_, std::move(payload)); }
  void announce(Instant time, trace::Duration held_for);
  void enter(trace::Phase phase, Instant time);
  void begin_phase(trace::Phase phase, Instant time);
  void report_depth(Instant time, trace::Queue queue, std::uint64_t depth);
  void tell_kernel(const LoopReading& reading, const LoopPlace& place);
  void publish_addresses();
  Progress measure_progress(const LoopReading& reading, Instant now);
  void report_progress(const LoopReading& reading, Instant now);
  StackSampler::Purpose purpose_of_stacks(Instant now) const;
  void sample(const LoopReading& reading, Instant now);

  Session& session_;
  trace::ThreadId thread_;
  SharedLoop loop_;
  Timing timing_;
  Instant watched_since_;
  Instant found_at_;
  std::shared_ptr<bpf::Links> poll_watch_;
  std::optional<loop_addresses> published_;

  std::optional<trace::Phase> phase_;
  Instant last_polled_;
  bool has_moved_ = true;  ///< since its queues were last read
  Instant last_busy_;
  bool is_held_ = false;
  libuv::PhaseOrder order_;
  bool is_out_of_order_ = false;
  std::uint64_t sampled_polls_ = 0;
  PollCounters counters_;
  PollEstimator guesses_;
  Progress progress_;
  trace::Duration unseen_wait_{};
  QueueDepths depths_;
  StallMonitor stall_watch_;
  SpinMonitor spin_watch_;
  WakeupMonitor wakeup_watch_;
  StackSampler stacks_;
  Instant sampled_stall_;  ///< when the loop had last polled, as of the last StallSample
};

}  // namespace loopscope::probes
