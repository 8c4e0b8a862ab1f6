#pragma once

#include <random>
#include <vector>

#include "trace/event.hpp"

namespace loopscope::trace {

/// Events in time order and otherwise in no sensible order: unbalanced, often simultaneous, with ids reused.
inline std::vector<Event> random_events(unsigned seed, std::size_t count) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
  const auto length = [&] {
    constexpr std::array<unsigned, 6> limits{1, 1, 3, 2'000, 50'000, 20'000'000};
    return Duration(below(limits.at(below(limits.size()))));
  };
  const auto phase = [&] { return static_cast<Phase>(below(phase_names.size())); };
  const auto name = [&] {
    return std::array{"fs.stat", "", "q\"\\\n\x1b[2J", "\xff\xc3", "世界"}.at(below(5));
  };
  const auto sample = [&] {
    StackSample made{static_cast<Activity>(below(activity_names.size())), length(), Stack(below(5))};
    for (Frame& frame : made.stack) {
      frame = {name(), name(), below(3), 0, static_cast<Frame::Owner>(below(3)), below(2) == 0};
      frame.start_line = below(2);
    }
    if (below(2) == 0) made.phase = phase();
    if (made.stack.size() > 2) made.request = {name(), name(), name(), name(), name()};
    return made;
  };

  std::vector<Event> events{{.payload = RecordingBegan{.stall_threshold = std::chrono::milliseconds(10)}}};
  for (Time time{}; events.size() < count; time += length()) {
    const auto pid = static_cast<std::int32_t>(100 * (1 + below(2)));
    const ThreadId thread{pid, pid + static_cast<std::int32_t>(below(3))};
    const std::vector<Event> rare{{time, {}, Lost{Loss::events, 3}},
                                  {time, {pid, 0}, ProcessFound{name(), "node", ""}},
                                  {time, {pid, 0}, ProcessEnded{}},
                                  {time, {pid, 0}, DetailChanged{static_cast<Detail>(below(3))}},
                                  {time, thread, LoopFound{name(), phase()}},
                                  {time, thread, LoopEnded{}}};
    const std::vector<Event> common{
        {time, thread, PhaseBegan{phase()}},
        {time, thread, Polled{}},
        {time, thread, CallbackBegan{name()}},
        {time, thread, CallbackEnded{}},
        {time, thread, DrainBegan{}},
        {time, thread, DrainEnded{}},
        {time, thread, QueueDepth{static_cast<Queue>(below(queue_names.size())), below(3)}},
        {time, thread, TimerFired{length()}},
        {time, thread, LoopSampled{length(), length(), below(2) == 0, {}, phase()}},
        {time, thread, JobSubmitted{below(4), name()}},
        {time, thread, JobStarted{below(4)}},
        {time, thread, JobFinished{}},
        {time, thread, JobCallbackBegan{below(4)}},
        {time, thread, JobCallbackEnded{}},
        {time, thread, sample()},
        {time, {pid, 0}, PoolSampled{4, below(5), below(3)}}};
    const auto& choices = below(20) == 0 ? rare : common;
    events.push_back(choices.at(below(choices.size())));
  }
  return events;
}

}  // namespace loopscope::trace
