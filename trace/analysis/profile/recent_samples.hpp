#pragma once

#include <deque>
#include <map>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// The last few seconds of each loop's samples, for views of the present.
class RecentSamples final : public EventSink {
 public:
  static constexpr Duration span = std::chrono::seconds(5);

  void on_event(const Event& event) override;

  ProfileReport profile_of(ThreadId thread) const;
  /// A stack through the line that most of the loop's time has gone to. Empty for an idle loop.
  Stack typical_stack_of(ThreadId thread) const;

 private:
  std::deque<std::tuple<Time, ThreadId, StackSample>> samples_;
};

}  // namespace loopscope::trace
