#pragma once

#include "probes/capture/session.hpp"
#include "probes/process/descriptors.hpp"
#include "probes/process/duty_cycle.hpp"

namespace loopscope::probes {

/// Looks closely at a loop for as long as it is held: at its thread, and at which jobs turn over.
class StallMonitor {
 public:
  StallMonitor(Session& session, trace::ThreadId thread)
      : session_(session), thread_(thread), descriptors_(thread.pid) {}

  /// Sends one StallSample, and what explains it.
  void look(LoopReader& reader, const std::optional<Sleep>& sleep, Instant now, bool is_new_stall);

 private:
  trace::Blocked explain(const Sleep& sleep);
  std::string newest_child();
  void check_quota(Instant now);

  Session& session_;
  trace::ThreadId thread_;
  DescriptorNames descriptors_;
  std::string child_;
  DutyCycle child_searches_{{.per_cost = 20}};
  Instant last_quota_check_;
  std::optional<std::uint64_t> times_throttled_;
};

}  // namespace loopscope::probes
