#include "trace/analysis/profile/sample_log.hpp"

#include <gmock/gmock.h>

#include <map>

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

/// The outermost first, each with its line.
std::string calls_text(const SampleLog& log, const SampleLog::Sample& sample) {
  std::string text;
  for (const std::uint32_t node : log.calls().path_to(sample.node)) {
    const Frame& frame = log.calls().functions[log.calls().nodes[node].function];
    text += frame.function + ":" + std::to_string(frame.line) + " ";
  }
  return text;
}

TEST(SampleLog, KeepsTheSamplesOfItsWindowWithTheirLines) {
  SampleLog log({10ms, 40ms});
  const Stack stack{{"inner", "a.js", 7}, {"outer", "a.js", 2}};
  log.on_event({9ms, {1, 1}, StackSample{Activity::javascript, 1ms, stack}});
  log.on_event({10ms, {1, 1}, StackSample{Activity::javascript, 2ms, stack}});
  log.on_event({20ms, {1, 1}, StackSample{Activity::gc, 3ms, stack}});
  log.on_event({30ms, {1, 1}, StackSample{Activity::native, 4ms}});
  log.on_event({40ms, {1, 1}, StackSample{Activity::javascript, 5ms, stack}});
  std::vector<std::string> seen;
  for (const auto& sample : log.samples())
    seen.push_back(calls_text(log, sample) + std::to_string(sample.weight / 1ms));
  EXPECT_THAT(seen, testing::ElementsAre("outer:2 inner:7 2", "outer:2 inner:7 (garbage collection):0 3",
                                         "(no stack):0 4"));
  EXPECT_EQ(log.resolution(), 0ns);
  EXPECT_EQ(log.truncated(), 0ns);
}

TEST(SampleLog, StaysBoundedAndKeepsEveryTotalExact) {
  using Kind = std::tuple<std::int32_t, std::string, std::optional<Phase>, Activity>;
  using Totals = std::map<Kind, std::pair<std::uint64_t, Duration>>;
  const auto add = [](Totals& totals, const Kind& kind, std::uint64_t count, Duration weight) {
    totals[kind].first += count;
    totals[kind].second += weight;
  };
  SampleLog log;
  Totals sent;
  std::size_t most_held = 0;
  for (std::uint32_t index = 0; index < SampleLog::most_samples + 1000; ++index) {
    const auto tid = static_cast<std::int32_t>(index % 2);
    const std::uint32_t line = index % 3;
    const StackSample sample{index % 5 == 0 ? Activity::native : Activity::javascript,
                             Duration(index),
                             {{"f", "", line}},
                             index % 7 == 0 ? Phase::check : Phase::poll};
    log.on_event({index * 10ms, {1, tid}, sample});
    add(sent, {tid, "f:" + std::to_string(line) + " ", sample.phase, sample.activity}, 1, sample.weight);
    most_held = std::max(most_held, log.samples().size());
  }
  Totals kept;
  for (const auto& sample : log.samples())
    add(kept, {sample.thread.tid, calls_text(log, sample), sample.phase, sample.activity}, sample.count,
        sample.weight);
  EXPECT_EQ(kept, sent);
  EXPECT_LE(most_held, SampleLog::most_samples);
  EXPECT_TRUE(std::ranges::is_sorted(log.samples(), {}, &SampleLog::Sample::time));
  EXPECT_GT(log.resolution(), 0ns);
  EXPECT_LT(log.resolution(), 1s);
}

TEST(SampleLog, CountsTheTimeOfCallsThatFindNoRoom) {
  SampleLog log;
  // The caller takes one place, so the last three callees find none.
  for (std::uint32_t line = 1; line <= SampleLog::limits.functions + 2; ++line)
    log.on_event({0ms, {1, 1}, StackSample{Activity::javascript, 1ms, {{"f", "", line}, {"caller"}}}});
  EXPECT_EQ(log.calls().functions.size(), SampleLog::limits.functions);
  EXPECT_EQ(log.truncated(), 3ms);
  EXPECT_EQ(calls_text(log, log.samples().back()), "caller:0 ");
}

}  // namespace
}  // namespace loopscope::trace
