#pragma once

#include <bitset>

#include "probes/capture/loop/loop_context.hpp"

namespace loopscope::probes {

/// Takes one loop's stack samples: at the profile's rate while it is busy, and faster while it is held or
/// spins. Each weighs the time since the one before, so the change of rate favours nothing.
class StackSampler {
 public:
  using Purpose = SamplingOrder::Purpose;

  explicit StackSampler(LoopContext& context) : context_(context), session_(context.session) {}

  /// Call it at each reading. With a purpose, snapshots then come while the thread is on a CPU.
  void update(std::optional<Purpose> purpose, bool is_idle, Instant now);
  /// Whether readings may be further apart, at no loss to the profile.
  bool is_calm() const;
  void skip_rest() { last_sleep_check_.reset(); }
  /// Whether this reading should check for a sleep outside the poll, which those snapshots cannot see.
  bool wants_sleep() const { return sleep_weight_ > trace::Duration::zero(); }
  /// Where the thread sleeps, unless that is only because it has been stopped for a stack.
  std::optional<Sleep> own_sleep();

  void on_snapshot(TakenSnapshot taken);
  void on_job_origin(TakenSnapshot taken);
  /// A sleeping thread stands still already, so it is read from outside.
  void sample_asleep(const Sleep& sleep, Instant now);

 private:
  trace::Duration choose_period(Instant now) const;
  trace::Duration longest_weight() const;
  /// `elapsed` is the time on the thread's clock since the sample before.
  trace::Duration weigh(trace::Duration elapsed, Instant time);
  std::optional<trace::Phase> phase_of(const Snapshot& taken) const;
  void send(Instant time, std::shared_ptr<const Snapshot> taken, trace::StackSample sample);

  LoopContext& context_;
  Session& session_;
  std::optional<Purpose> purpose_;
  Instant purpose_since_;
  trace::Duration period_{};
  trace::Duration cost_{};     ///< of a snapshot, to the thread
  trace::Duration carried_{};  ///< from before a stall, for the first sample after it

  std::optional<Instant> last_sleep_check_;
  std::bitset<64> recent_sleeps_;  ///< one bit for each check, the newest first
  trace::Duration sleep_weight_{};
  /// The last snapshot taken asleep holds for as long as the thread's CPU time stays at this.
  std::optional<trace::Duration> asleep_at_;
  std::shared_ptr<const Snapshot> asleep_;
};

}  // namespace loopscope::probes
