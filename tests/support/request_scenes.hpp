// Reads a process at each stop of tests/targets/requests/stage.js, and compares with what that has announced.
#pragma once

#include <sys/syscall.h>

#include "probes/process/live/live_process.hpp"
#include "probes/runtimes/known.hpp"
#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {

inline Json request_json(const std::optional<trace::Request>& request) {
  if (!request) return nullptr;
  return {{"method", request->method},
          {"path", request->path},
          {"route", request->route},
          {"trace_id", request->trace_id},
          {"request_id", request->request_id}};
}

inline void expect_awaiting(const trace::Stack& found, const Json& expected) {
  ASSERT_EQ(found.size(), expected.size()) << expected;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const Json& frame = expected[index];
    EXPECT_TRUE(found[index].async);
    EXPECT_EQ(found[index].line, frame.at("line"));
    EXPECT_EQ(found[index].column, frame.at("column"));
    // V8 also knows the name that an anonymous function was given as it ran.
    if (frame.at("function").is_string() && !found[index].function.empty()) {
      EXPECT_THAT(found[index].function, ::testing::EndsWith(frame.at("function")));
    }
  }
}

inline void expect_scene_holds(const Json& scene, probes::Process& process, probes::LoopReader& loop) {
  SCOPED_TRACE(scene.at("scene").get<std::string>());
  probes::Snapshot taken;
  eventually(
      [&] {
        const auto sleep = process.sleep_of(process.pid());
        return sleep && sleep->syscall == SYS_read && loop.read() &&
               !(taken = loop.snapshot_asleep(*sleep)).frames.empty();
      },
      [] { return "a snapshot"; });
  const probes::StackReading reading = loop.read_stack(taken);
  EXPECT_EQ(request_json(reading.request), scene.at("request"));
  expect_awaiting(reading.stack_and_awaiting().second, scene.at("awaiting"));
  if (!scene.contains("open")) return;
  Arguments paths;
  for (const trace::OpenRequest& open : loop.open_requests().value_or(std::vector<trace::OpenRequest>{})) {
    paths.push_back(open.request.path);
    EXPECT_TRUE(open.age);
  }
  EXPECT_THAT(paths, ::testing::UnorderedElementsAreArray(scene.at("open").get<Arguments>()));
}

inline void expect_scenes_hold(const Command& command) {
  Process target(command);
  std::shared_ptr<probes::Process> process;
  std::unique_ptr<probes::Runtime> runtime;
  std::unique_ptr<probes::LoopReader> loop;
  target.wait_for_line([&](const std::string& line) {
    const Json scene = Json::parse(line);
    if (scene.contains("done")) return true;
    if (!loop) {
      runtime = probes::recognise(process = std::make_shared<probes::LiveProcess>(target.pid()));
      loop = runtime->find_loop(target.pid());
    }
    expect_scene_holds(scene, *process, *loop);
    target.send("\n");
    return false;
  });
  EXPECT_NE(loop, nullptr);
}

}  // namespace loopscope::testing_support
