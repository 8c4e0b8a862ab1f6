#pragma once

#include "probes/capture/session.hpp"
#include "probes/target/procfs.hpp"

namespace loopscope::probes {

/// Takes a thread's stacks for as long as they are wanted, and costs the thread nothing otherwise.
class StackSampler {
 public:
  StackSampler(Session& session, trace::ThreadId thread) : session_(session), thread_(thread) {}

  /// Call it at each reading while stacks are wanted. They then come while the thread is on a CPU.
  void keep_running(LoopReader& reader, Instant now, bool is_spinning = false);
  void stop();
  /// Where the thread sleeps, unless that is only because it has been stopped for a stack.
  std::optional<Sleep> own_sleep() const;
  /// Gives the depth of the tick queue, if the snapshot has it.
  std::optional<std::uint64_t> on_snapshot(LoopReader& reader, const snapshot_record& hit);
  /// A sleeping thread stands still already, so it is read from outside. Gives the same.
  std::optional<std::uint64_t> sample_asleep(LoopReader& reader, const Sleep& sleep, Instant now);

 private:
  Session& session_;
  trace::ThreadId thread_;
  Descriptor clock_;
  std::unique_ptr<ptrace::Sampler::Task> stops_;  ///< in its place, without eBPF
  trace::Duration period_{};
  std::optional<Instant> started_;
  Instant last_call_;
  trace::Duration since_last_call_{};

  /// The last stack taken asleep holds for as long as the thread's CPU time stays at this.
  std::optional<trace::Duration> asleep_at_;
  trace::StackSample asleep_;
};

}  // namespace loopscope::probes
