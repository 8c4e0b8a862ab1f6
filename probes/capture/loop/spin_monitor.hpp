#pragma once

#include "probes/capture/loop/loop_context.hpp"
#include "trace/spin_rule.hpp"

namespace loopscope::probes {

/// Notices a loop that polls fast and never sleeps, and finds out what keeps it awake.
class SpinMonitor {
 public:
  explicit SpinMonitor(LoopContext& context) : context_(context) {}

  /// Call it at each reading. It sends a LoopAwake now and then.
  void update(Instant now);
  /// The counters come from another source from now on.
  void restart_count() { rule_.restart_count(context_.counters.polls, context_.counters.ready); }
  /// Whether the last span looked like a spin, and its stacks are worth taking.
  bool is_suspicious() const { return is_suspicious_; }
  /// A snapshot has caught the thread as its poll returned this descriptor.
  void saw_ready(int fd) { seen_ready_ = fd; }

 private:
  trace::SpinRule::Usage read_usage() const;
  void blame_descriptor(std::optional<int> fd, trace::LoopAwake& awake);

  LoopContext& context_;
  trace::SpinRule rule_;
  bool is_suspicious_ = false;
  std::string handle_;
  std::optional<int> seen_ready_;
  std::optional<int> ready_fd_;
};

}  // namespace loopscope::probes
