#pragma once

#include "tests/exporters/eventful_run.hpp"

namespace loopscope::testing_support {

/// Four seconds from 00:59:58.250 UTC, on a night when Central Europe's clocks go forward at 01:00 UTC.
/// The main loop is in a stall that began 2 s before. From 0.5 s, seven workers stall in turn, in functions
/// with long names. From 3 s the main loop is sampled: 610 ms that are 9% busy, a stall, and a rest.
inline EventList incident_run() {
  using namespace trace;
  using namespace std::chrono_literals;
  EventList run;
  run.events.front().payload = RecordingBegan{1'679'792'398s + 250ms, 100ms, "test", 100};
  const auto hold = [&](std::int32_t tid, const std::string& function, Duration length) {
    const Stack stack{
        {function, "/srv/" + std::string(90, 'd') + "/" + function + ".js", 5, 1, Frame::Owner::user}};
    for (const Time end = run.now + length; run.now < end;) {
      run.pass(10ms).on(tid, StallSample{.cpu_time = run.now});
      run.on(tid, StackSample{Activity::javascript, 10ms, stack});
    }
    run.on(tid, PhaseBegan{Phase::poll_wait});
  };
  run.found(Phase::timers, 2s);
  hold(EventList::pid, "early", 300ms);
  run.pass(200ms);
  for (std::int32_t worker = 0; worker < 7; ++worker) {
    const std::int32_t tid = 50 + worker;
    run.on(tid, LoopFound{"worker", Phase::poll_wait}).on(tid, Polled{}).on(tid, PhaseBegan{Phase::check});
    hold(tid, "work" + std::to_string(worker) + std::string(60, 'x'), 300ms - worker * 10ms);
  }

  run.pass(3s - run.now).on(0, DetailChanged{Detail::sample});
  const auto sample = [&](int count, const LoopSampled& each) {
    for (int index = 0; index < count; ++index) run.pass(each.span).add(each);
  };
  sample(61, {10ms, 9100us, true});
  sample(29, {10ms, 0ms, false, {}, Phase::timers});
  sample(10, {10ms, 10ms, true, {}, Phase::poll_wait});
  return run.end();
}

}  // namespace loopscope::testing_support
