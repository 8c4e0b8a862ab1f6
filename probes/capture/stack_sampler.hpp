#pragma once

#include "probes/capture/session.hpp"
#include "probes/process/backoff.hpp"
#include "probes/process/live/procfs.hpp"

namespace loopscope::probes {

/// Takes one loop's stack samples: at the profile's rate while it is busy, and faster while it is held or
/// spins. Each weighs the time since the one before, so the change of rate favours nothing.
class StackSampler {
 public:
  enum class Purpose : std::uint8_t { none, profile, stall, spin };

  StackSampler(Session& session, trace::ThreadId thread, const SharedLoop& loop)
      : session_(session), thread_(thread), loop_(loop) {}

  /// Call it at each reading. Snapshots then come while the thread is on a CPU.
  void update(Purpose purpose, Instant now);
  /// Whether this reading should look for a sleep outside the poll, which those snapshots cannot see.
  bool wants_sleep() const { return sleep_weight_ > trace::Duration::zero(); }
  /// Where the thread sleeps, unless that is only because it has been stopped for a stack.
  std::optional<Sleep> own_sleep();

  /// `phase` is where the loop was last seen. Both return the depth of the tick queue, if they have read it.
  std::optional<std::uint64_t> on_snapshot(TakenSnapshot taken, std::optional<trace::Phase> phase);
  /// A sleeping thread stands still already, so it is read from outside.
  std::optional<std::uint64_t> sample_asleep(const Sleep& sleep, std::optional<trace::Phase> phase,
                                             Instant now);

 private:
  trace::Duration choose_period(Instant now) const;
  trace::Duration draw_period();
  void run_clock(bool has_new_period, Instant now);
  trace::Duration longest_weight() const;
  /// `elapsed` is the time on the thread's clock since the sample before.
  trace::Duration weigh(trace::Duration elapsed, Instant time);
  void send(Instant time, std::shared_ptr<const Snapshot> taken, trace::StackSample sample);

  Session& session_;
  trace::ThreadId thread_;
  const SharedLoop& loop_;
  Purpose purpose_ = Purpose::none;
  Instant purpose_since_;
  trace::Duration period_{};
  std::uint64_t frames_passed_over_ = 0;  ///< by the last snapshot

  Descriptor clock_;
  Backoff clock_attempts_;
  trace::Duration drawn_around_{};  ///< the mean of the clock's random period
  int snapshots_since_draw_ = 0;
  std::unique_ptr<ptrace::Sampler::Task> stops_;  ///< in its place, without eBPF
  trace::Duration clock_reading_{};
  trace::Duration carried_{};  ///< from before a stall, for the first sample after it

  SleepReader sleeps_{thread_};
  std::optional<Instant> last_look_for_sleep_;
  trace::Duration sleep_weight_{};
  /// The last snapshot taken asleep holds for as long as the thread's CPU time stays at this.
  std::optional<trace::Duration> asleep_at_;
  std::shared_ptr<const Snapshot> asleep_;
};

}  // namespace loopscope::probes
