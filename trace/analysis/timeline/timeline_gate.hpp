#pragma once

#include "trace/analysis/timeline/timeline.hpp"

namespace loopscope::trace {

/// Passes a timeline on while it is open.
class TimelineGate final : public TimelineSink {
 public:
  TimelineGate(TimelineSink& next, bool open) : is_open(open), next_(next) {}

  void on_process(std::int32_t pid, std::string_view name) override {
    if (is_open) next_.on_process(pid, name);
  }
  void on_track(ThreadId track, TrackKind kind, std::string_view name) override {
    if (is_open) next_.on_track(track, kind, name);
  }
  void on_slice(ThreadId track, const Slice& slice) override {
    if (is_open) next_.on_slice(track, slice);
  }
  void on_counter(ThreadId owner, std::string_view name, Time time, double value) override {
    if (is_open) next_.on_counter(owner, name, time, value);
  }
  void on_loss(Time time, const Lost& lost) override {
    if (is_open) next_.on_loss(time, lost);
  }

  bool is_open;

 private:
  TimelineSink& next_;
};

}  // namespace loopscope::trace
