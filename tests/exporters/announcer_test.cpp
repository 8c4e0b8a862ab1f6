#include "exporters/text/announcer.hpp"

#include <gmock/gmock.h>

#include "tests/support/event_list.hpp"

namespace loopscope::exporters {
namespace {

using namespace std::chrono_literals;
using namespace trace;
using testing::ElementsAre;
using testing::HasSubstr;
using testing_support::EventList;

void stall_in(EventList& run, const std::string& function, Duration length) {
  run.add(Polled{}).phase(Phase::timers);
  for (const Time end = run.now + length; run.now < end;) {
    run.pass(std::min<Duration>(10ms, end - run.now)).add(StallSample{.cpu_time = run.now});
    run.add(StackSample{Activity::javascript, 10ms, {{function, "/srv/a.js", 3, 1, Frame::Owner::user}}});
  }
  run.phase(Phase::poll_wait, 20ms);
}

std::vector<std::string> live_lines(EventList& run) {
  std::vector<std::string> lines;
  Announcer announcer([&](const std::string& line) { lines.push_back(line); }, {});
  Analysis analysis([&](auto moment, const auto& finding) { announcer.on_finding(moment, finding); });
  for (const Event& event : run.end().events) {
    analysis.on_event(event);
    announcer.review(event.time, analysis);
  }
  announcer.finish();
  return lines;
}

TEST(LiveLines, FoldRepeatsAndCallNoBlipStuck) {
  EventList run;
  run.found();
  for (int repeat = 0; repeat < 74; ++repeat) stall_in(run, "blip", repeat == 5 ? 130ms : 102ms);
  EXPECT_THAT(
      live_lines(run),
      ElementsAre("[ 100 ms] STALLED long callback in timers, pid 41: 100 ms so far; blip at a.js:3\n",
                  "[ 102 ms] ended   long callback in timers, pid 41: 102 ms; blip at a.js:3\n",
                  HasSubstr("again   long callback in timers, pid 41: 17 more times, the longest for 130 ms"),
                  HasSubstr("34 more times, the longest for 102 ms"), HasSubstr("22 more times")));
}

TEST(LiveLines, TellOfARepeatThatHangsAndOfAnotherFaultAtOnce) {
  EventList run;
  stall_in(run.found(), "blip", 110ms);
  stall_in(run, "blip", 3s);
  stall_in(run, "other", 110ms);
  EXPECT_THAT(live_lines(run),
              ElementsAre(HasSubstr("STALLED"), HasSubstr("ended"),
                          testing::ContainsRegex(R"(STUCK .*: 1\.[012]. s so far)"),
                          HasSubstr("ended   long callback in timers, pid 41: 3.00 s"),
                          HasSubstr("100 ms so far; other at"), HasSubstr("110 ms; other at")));
}

TEST(LiveLines, TellOfAHangSoonHoweverLongTheLastOneWas) {
  EventList run;
  stall_in(run.found(), "blip", 60s);
  stall_in(run, "blip", 3s);
  const std::vector<std::string> lines = live_lines(run);
  ASSERT_EQ(lines.size(), 5);
  EXPECT_THAT(lines[3], testing::ContainsRegex(R"(STUCK .*: 2\.[012]. s so far)"));
}

TEST(LiveLines, StartWithTheTimeOfDayAndNameTheWorker) {
  ::setenv("TZ", "UTC", 1);
  ::tzset();
  EventList run;
  std::get<RecordingBegan>(run.events.front().payload).unix_time = 1'700'000'000s;
  run.on(43, LoopFound{.name = "worker", .phase = Phase::poll_wait, .thread_name = "re\nsize"})
      .on(43, Polled{});
  run.pass(150ms).on(43, Heartbeat{});
  EXPECT_THAT(
      live_lines(run),
      ElementsAre("[22:13:20.150] STALLED long callback in poll, tid 43 \"re\\nsize\": 150 ms so far\n",
                  HasSubstr("150 ms, and still going on")));
}

}  // namespace
}  // namespace loopscope::exporters
