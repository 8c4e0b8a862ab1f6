// Builds stalls from the stacks that were sampled in them.
#pragma once

#include "tests/support/event_list.hpp"

namespace loopscope::trace::sampled {

inline Frame mine(const std::string& function, std::uint32_t line = 1) {
  return {.function = function,
          .file = "/app/a.js",
          .line = line,
          .owner = Frame::Owner::user,
          .start_line = line};
}

inline Frame of_package(const std::string& package, const std::string& function = "run") {
  return {.function = function,
          .file = "/app/node_modules/" + package + "/index.js",
          .line = 1,
          .owner = Frame::Owner::dependency};
}

inline Frame of_node(const std::string& function, const std::string& module) {
  return {.function = function, .file = "node:" + module, .line = 1, .owner = Frame::Owner::runtime};
}

inline Frame loader() { return of_node("Module._load", "internal/modules/cjs/loader"); }

struct Part {
  Duration length;
  Stack stack;
  std::optional<Request> request;
  Stack awaiting;
};

/// A process that is found idle at this age. Under a runner, its project depends on express.
inline testing_support::EventList service(Duration age = std::chrono::hours(1),
                                          const std::string& runner = "") {
  testing_support::EventList list;
  list.on(0, ProcessFound{"app", "node", "", runner, {"express"}})
      .add(LoopFound{"main", Phase::poll_wait, {}, age});
  return list;
}

/// One callback, which computes throughout.
inline testing_support::EventList& stall(testing_support::EventList& list, const std::vector<Part>& parts) {
  constexpr Duration interval = testing_support::EventList::sample_interval;
  list.add(Polled{}).phase(Phase::timers);
  for (const Part& part : parts) {
    for (Duration at = interval; at <= part.length; at += interval)
      list.pass(interval)
          .add(StallSample{.cpu_time = list.now})
          .add(StackSample{Activity::javascript, interval, part.stack, {}, part.awaiting, part.request});
  }
  return list.phase(Phase::poll_wait, std::chrono::milliseconds(1));
}

}  // namespace loopscope::trace::sampled
