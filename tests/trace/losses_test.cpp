#include <gmock/gmock.h>

#include "tests/support/event_list.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;
using testing_support::EventList;

Report report_with(const std::vector<Lost>& losses) {
  EventList list;
  list.found().pass(1s);
  for (const Lost& lost : losses) list.on(0, lost);
  return list.pass(1s).end().analyse();
}

TEST(Losses, OnlyWhatCanHideAStallTakesAwayTheAllClear) {
  EXPECT_TRUE(is_seen_throughout(
      report_with({{Loss::details, 1, "a."}, {Loss::stack_samples, 2}, {Loss::events, 0}})));
  EXPECT_TRUE(report_with({{Loss::intervals, 1, "a.", 99ms}}).notes.empty());
  for (const Lost& lost :
       {Lost{Loss::intervals, 1, "a.", 100ms}, {Loss::readings, 1, "a."}, {Loss::events, 1}})
    EXPECT_FALSE(is_seen_throughout(report_with({lost}))) << name_of(lost.what);
  EXPECT_FALSE(is_seen_throughout(EventList().pass(1s).end().analyse())) << "there was no loop";
}

TEST(Losses, AddUpByCauseWithTheGravestFirst) {
  const Report report = report_with({{Loss::details, 1, "a."},
                                     {Loss::readings, 2, "b."},
                                     {Loss::readings, 3, "b."},
                                     {Loss::intervals, 1, "c.", 300ms},
                                     {Loss::intervals, 1, "c.", 200ms}});
  EXPECT_THAT(report.notes,
              ::testing::ElementsAre("Lost 5 readings: b.", "Lost 2 intervals of up to 300 ms: c.",
                                     "Lost 1 detail: a."));
}

TEST(Losses, EveryOneIsCountedButFewCausesAreKept) {
  std::vector<Lost> losses(1000, {Loss::readings, 1});
  for (std::size_t index = 0; index < losses.size(); ++index) losses[index].cause = std::to_string(index);
  const Report report = report_with(losses);
  EXPECT_EQ(report.losses[Loss::readings], losses.size());
  EXPECT_LT(report.notes.size(), 10U);
}

}  // namespace
}  // namespace loopscope::trace
