#pragma once

#include "tests/exporters/eventful_run.hpp"

namespace loopscope::testing_support {

inline constexpr std::int32_t profiled_worker = 43;

/// A sample is taken on line 2 of each function.
inline trace::Frame script_frame(const std::string& name, const std::string& file, std::uint32_t start_line) {
  using Owner = trace::Frame::Owner;
  const Owner owner = file.starts_with("node:")                        ? Owner::runtime
                      : file.find("node_modules") != std::string::npos ? Owner::dependency
                                                                       : Owner::user;
  return {.function = name, .file = file, .line = start_line + 1, .owner = owner, .start_line = start_line};
}

inline trace::Frame native_frame(const std::string& name) {
  return {.function = name, .file = "/usr/bin/node", .native = true};
}

/// `inner`, under the frames that lead from the loop to a route's handler.
inline trace::Stack in_request(trace::Stack inner) {
  inner.insert(inner.end(),
               {script_frame("dispatch", "/srv/node_modules/router/index.js", 40),
                script_frame("emit", "node:events", 400), native_frame("uv_run"), native_frame("main")});
  return inner;
}

/// Four seconds with a profile and no finding. Every 100 ms, the main loop has samples of 20 ms in all, and
/// in the first two seconds `render` has 30 ms more. In the last two, a worker has 10 ms.
inline EventList profiled_run(bool has_worker = true) {
  using namespace trace;
  using namespace std::chrono_literals;
  EventList run;
  run.events.front().payload = RecordingBegan{1'700'000'000s, 100ms, "test", 100};
  run.found();
  if (has_worker) run.on(profiled_worker, LoopFound{"worker", Phase::poll_wait});
  const auto sample = [&](Duration weight, Stack stack, Phase phase = Phase::poll,
                          Activity activity = Activity::javascript) {
    const bool renders = std::ranges::count(stack, "render", &Frame::function) != 0;
    run.pass(weight).add(
        StackSample{activity,
                    weight,
                    std::move(stack),
                    phase,
                    {},
                    renders ? std::optional<Request>({"GET", "/a/7", "/a/:id"}) : std::nullopt});
  };
  const Frame handler = script_frame("handler", "/srv/my app/routes.js", 10);
  const Frame render = script_frame("render", "/srv/view.js", 3);
  for (Time turn{}; turn < 4s; turn += 100ms) {
    run.pass(turn + 10ms - run.now).add(Polled{});
    if (turn < 2s) {
      sample(20ms, in_request({render, render, handler}));
      sample(10ms,
             in_request({native_frame("Serialize<char>(int)"), native_frame("Stringify"), render, handler}));
    }
    sample(5ms, in_request({script_frame("", "/srv/a/index.js", 1), handler}));
    sample(4ms, in_request({script_frame("", "/srv/b/index.js", 1), cut_placeholder(), handler}));
    sample(3ms, in_request({handler}), Phase::poll, Activity::gc);
    sample(2ms, {native_frame("read"), native_frame("uv_run"), native_frame("main")}, Phase::poll,
           Activity::native);
    sample(1ms, {}, Phase::poll, Activity::native);
    run.phase(Phase::check);
    sample(5ms, {script_frame(hostile_name, "/srv/jobs.js", 20), script_frame("handler", "/srv/jobs.js", 5)},
           Phase::check);
    run.phase(Phase::poll_wait);
    if (has_worker && turn >= 2s)
      run.on(profiled_worker,
             StackSample{Activity::javascript, 10ms, {script_frame("crunch", "/srv/worker.js", 1)}});
  }
  return run.pass(4s - run.now).end();
}

}  // namespace loopscope::testing_support
