#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "trace/analysis/analysis.hpp"

namespace loopscope::testing_support {

/// Builds the events of one process, on a clock that the test moves. It opens with a 100 ms stall threshold.
class EventList {
 public:
  static constexpr std::int32_t pid = 41;
  static constexpr trace::Duration sample_interval = std::chrono::milliseconds(10);

  explicit EventList(const std::string& runtime = "node", trace::Detail detail = trace::Detail::phases) {
    events.push_back({{}, {}, trace::RecordingBegan{{}, std::chrono::milliseconds(100), "test"}});
    on(0, trace::ProcessFound{"app", runtime, ""}).on(0, trace::DetailChanged{detail});
  }

  /// Says that the recording has a profile.
  EventList& with_profile() {
    std::get<trace::RecordingBegan>(events.front().payload).sample_rate = 100;
    return *this;
  }
  EventList& on(std::int32_t tid, trace::Payload payload) {
    events.push_back({now, {pid, tid}, std::move(payload)});
    return *this;
  }
  /// On the main thread.
  EventList& add(trace::Payload payload) { return on(pid, std::move(payload)); }
  EventList& pass(trace::Duration time) {
    now += time;
    return *this;
  }
  EventList& found(std::optional<trace::Phase> phase = trace::Phase::poll_wait,
                   trace::Duration held_for = {}) {
    return add(trace::LoopFound{"main", phase, held_for});
  }
  EventList& phase(trace::Phase phase, trace::Duration time = {}) {
    return add(trace::PhaseBegan{phase}).pass(time);
  }
  /// Passes `time` with a sample after each interval. `look` gets the time since this call.
  EventList& stuck(trace::Duration time, const std::function<trace::StallSample(trace::Duration)>& look) {
    for (auto at = sample_interval; at <= time; at += sample_interval) pass(sample_interval).add(look(at));
    return *this;
  }
  EventList& end() {
    events.push_back({now, {}, trace::RecordingEnded{}});
    return *this;
  }

  /// Also fills `heard`.
  trace::Report analyse() {
    heard.clear();
    trace::Time time{};
    trace::Analysis analysis([&](auto moment, const auto& finding) {
      heard.push_back({time, moment, finding});
    });
    for (const trace::Event& event : events) {
      time = event.time;
      analysis.on_event(event);
    }
    return analysis.report();
  }

  struct Announcement {
    trace::Time time;
    trace::Analysis::Moment moment;
    trace::Finding finding;
  };

  trace::Time now{};
  std::vector<trace::Event> events;
  std::vector<Announcement> heard;
};

}  // namespace loopscope::testing_support
