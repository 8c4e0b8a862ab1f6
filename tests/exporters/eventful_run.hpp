#pragma once

#include "tests/support/event_list.hpp"

namespace loopscope::testing_support {

inline const std::string hostile_name = "</script><img src=x onerror=alert(1)>";

/// A stall of 300 ms on the CPU or in a read, with `function` on the stack.
inline void add_stall(EventList& run, const std::string& function, bool asleep = false) {
  using namespace trace;
  using namespace std::chrono_literals;
  const Stack stack{{"parse", "/srv/node_modules/p/i.js", 9, 1, Frame::Owner::dependency},
                    {function, "/srv/" + function + ".js", 5, 1, Frame::Owner::user},
                    {"listOnTimeout", "node:internal/timers", 500}};
  run.add(Polled{})
      .add(IterationBegan{})
      .phase(Phase::timers)
      .add(TimerFired{2ms})
      .add(CallbackBegan{function});
  for (int sample = 0; sample < 30; ++sample) {
    run.pass(10ms).add(StallSample{.asleep = asleep, .cpu_time = asleep ? 0ns : run.now});
    if (asleep) run.add(Blocked{"read", "file " + function});
    run.add(StackSample{asleep ? Activity::asleep : Activity::javascript, 10ms, stack});
  }
  run.phase(Phase::poll_wait);
}

/// Five seconds: a long callback from 1 s, a blocking call from 2 s, a backlog from 3 s, and a spin to the
/// end.
inline EventList eventful_run() {
  using namespace trace;
  using namespace std::chrono_literals;
  constexpr std::int32_t pool_thread = 50;
  EventList run("node", Detail::callbacks);
  run.on(0, ProcessFound{hostile_name, "node", "22.1.0"}).on(0, PoolSampled{.size = 1}).found().pass(1s);
  run.add(QueueDepth{Queue::timers, 9}).add(QueueDepth{Queue::timers, 2});
  add_stall(run, hostile_name);
  add_stall(run.pass(700ms), "loadConfig", /*asleep=*/true);

  run.pass(700ms)
      .add(JobSubmitted{1, hostile_name})
      .on(pool_thread, JobStarted{1})
      .add(JobSubmitted{2, "fs.stat"});
  run.add(JobOrigin{hostile_name, {{hostile_name, "/srv/a.js", 3, 1, Frame::Owner::user}}});
  for (int step = 0; step < 40; ++step) run.pass(10ms).add(Heartbeat{});
  run.on(pool_thread, JobFinished{}).on(pool_thread, JobStarted{2}).pass(1ms).on(pool_thread, JobFinished{});
  run.add(Polled{}).add(JobCallbackBegan{1}).add(JobCallbackBegan{2}).pass(1ms).phase(Phase::poll_wait, 98ms);

  while (run.now < 5s) run.pass(100ms).add(LoopAwake{100ms, 90ms, 5000, 0, 0, "a pending setImmediate"});
  run.on(0, Note{hostile_name}).end();
  return run;
}

}  // namespace loopscope::testing_support
