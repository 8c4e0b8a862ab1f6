// The profile in the text report, in top and in diff.
#include <gmock/gmock.h>

#include "exporters/text/diff.hpp"
#include "exporters/text/live.hpp"
#include "exporters/text/report.hpp"
#include "tests/support/event_list.hpp"

namespace loopscope::exporters {
namespace {

using namespace std::chrono_literals;
using namespace trace;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// Of each 100 iterations of 10 ms, how many go to each piece of work. The rest are idle.
struct Mix {
  int pricing = 0;
  int parsing = 0;
  int routing = 0;
  std::uint32_t first_line = 10;
};

testing_support::EventList run_of_mix(const Mix& mix, Duration length = 10s) {
  const auto own = [&](const char* name, std::uint32_t line) {
    return Frame{name,  "/srv/shop.js", mix.first_line + line + 1, 1, Frame::Owner::user,
                 false, false,          mix.first_line + line};
  };
  const Frame route{"route", "/srv/node_modules/web/index.js", 7, 1, Frame::Owner::dependency};
  const Frame parse{"parse\x1b", "/srv/node_modules/json/index.js", 36, 1, Frame::Owner::dependency};
  testing_support::EventList list;
  list.with_profile().found();
  for (int turn = 0; list.now < length; ++turn) {
    const int place = turn * 37 % 100;
    const Stack stack = place < mix.pricing                 ? Stack{own("priceCart", 0), route}
                        : place < mix.pricing + mix.parsing ? Stack{parse, own("readBody", 20), route}
                        : place < mix.pricing + mix.parsing + mix.routing ? Stack{route}
                                                                          : Stack{};
    if (!stack.empty()) list.add(Polled{}).add(StackSample{Activity::javascript, 10ms, stack, Phase::poll});
    if (stack.empty()) list.phase(Phase::poll_wait);
    list.pass(10ms);
  }
  return list;
}

Report report_of_mix(const Mix& mix, Duration length = 10s) {
  return run_of_mix(mix, length).end().analyse();
}

TEST(TextProfile, ListsTheUsersFunctionsFirstAndThenPackages) {
  const std::string text = text_report(report_of_mix({10, 30, 10}));
  EXPECT_THAT(text, StartsWith("HEALTHY"));
  EXPECT_THAT(text, HasSubstr("where its 5.00 s of busy time goes, from 500 samples\n"));
  EXPECT_THAT(text,
              ContainsRegex("your function.*\n +60% +60%  readBody at shop.js:31\n +20% +20%  priceCart at "
                            "shop.js:11\n.*library function\n +60% +60%  parse.x1b at index.js:36 .json.\n"));
  EXPECT_THAT(text, ContainsRegex("package\n +20% +80%  your code\n +60% +60%  json\n +20% +100%  web\n"));
  EXPECT_THAT(text_report(report_of_mix({1, 0, 0})), Not(HasSubstr("where its busy time goes")));
}

TEST(TextProfile, ASaturatedLoopHasItsWordAndItsCulpritsShare) {
  const std::string text = text_report(report_of_mix({70, 20, 10}));
  EXPECT_THAT(text, StartsWith("SATURATED: loop saturation for 10.0 s, ongoing\n"
                               "  Where priceCart at /srv/shop.js:11 (70% of the time)\n"));
}

TEST(TextProfile, TopFitsItOnAnyScreen) {
  Analysis analysis;
  RecentSamples samples;
  for (const Event& event : run_of_mix({70, 20, 10}).events) {
    analysis.on_event(event);
    samples.on_event(event);
  }
  Meter meter;
  meter.update(analysis.status());
  for (const std::size_t rows : {15, 18, 24, 50}) {
    const std::string screen = overview_screen(meter, samples, meter.status().ongoing, {.rows = rows});
    EXPECT_LT(std::ranges::count(screen, '\n'), rows) << screen;
    EXPECT_THAT(screen, HasSubstr("NOW loop saturation"));
    EXPECT_TRUE(rows < 24 || screen.find("70%  priceCart at shop.js:11") != std::string::npos) << screen;
  }
  EXPECT_THAT(interval_line(meter, samples), HasSubstr("; 70% in priceCart at shop.js:11"));
}

TEST(Diff, LeadsWithTheFunctionThatChangedMost) {
  const Report before = report_of_mix({70, 20, 10});
  const std::string still_saturated = text_diff(before, report_of_mix({4, 64, 32, /*first_line=*/90}, 5s));
  EXPECT_THAT(still_saturated, StartsWith("LESS:   priceCart at shop.js:11: 4% of the time; was 70%\n"
                                          "STILL:  loop saturation"));
  EXPECT_THAT(still_saturated, HasSubstr("Both runs are saturated"));
  EXPECT_THAT(text_diff(before, report_of_mix({4, 20, 10})),
              ContainsRegex("^LESS:   priceCart.*\nGONE:   loop saturation"));
}

TEST(Diff, GivesAClusterNoShareAboveTheWhole) {
  Report before = report_of_mix({70, 20, 10}), after = report_of_mix({10, 20, 10});
  for (Report* report : {&before, &after}) report->loops.push_back(report->loops.front());
  EXPECT_THAT(text_diff(before, after), HasSubstr("priceCart at shop.js:11: 10% of the time; was 70%"));
}

TEST(Diff, LeadsWithTheCallerOfALibraryThatGotHeavier) {
  const std::string text = text_diff(report_of_mix({10, 10, 10}), report_of_mix({10, 50, 10}));
  EXPECT_THAT(text, StartsWith("MORE:   readBody at shop.js:31: 50% of the time; was 10%\nLength"));
  EXPECT_THAT(text, ContainsRegex("parse.* 10% +50%  \\+40 points"));
}

/// A saturated loop's anonymous functions: the file and line of each, and its share in percent.
Report report_of_handlers(const std::vector<std::tuple<const char*, std::uint32_t, int>>& handlers) {
  testing_support::EventList list;
  list.with_profile().found();
  for (const auto& [file, line, percent] : handlers) {
    const Frame frame{.file = file, .line = line, .owner = Frame::Owner::user, .start_line = line};
    for (int turn = 0; turn < 10 * percent; ++turn)
      list.add(Polled{}).add(StackSample{Activity::javascript, 10ms, {frame}, Phase::poll}).pass(10ms);
  }
  return list.end().analyse();
}

TEST(Diff, TellsAnonymousFunctionsApartWhenTheirLinesHaveMoved) {
  const Report before =
      report_of_handlers({{"/a/app.js", 6, 60}, {"/a/app.js", 9, 25}, {"/a/app.js", 14, 15}});
  const Report after = report_of_handlers(
      {{"/b/app.js", 2, 1}, {"/b/app.js", 9, 5}, {"/b/app.js", 12, 59}, {"/b/app.js", 17, 35}});
  EXPECT_THAT(text_diff(before, after),
              StartsWith("LESS:   (anonymous) at app.js:6: 5% of the time; was 60%"));
}

TEST(Diff, TellsFilesOfOneNameApartByTheirFolders) {
  const Report before = report_of_handlers({{"/a/cart/index.js", 3, 60}, {"/a/page/index.js", 3, 20}});
  const Report after =
      report_of_handlers({{"/b/cart/index.js", 3, 5}, {"/b/page/index.js", 3, 60}, {"/b/other.js", 3, 15}});
  EXPECT_THAT(text_diff(before, after),
              StartsWith("LESS:   (anonymous) at cart/index.js:3: 6% of the time; was 75%"));
}

TEST(Diff, MakesNothingOfWhatFewSamplesCouldShowByChance) {
  EXPECT_THAT(text_diff(report_of_mix({10, 10, 10}, 1s), report_of_mix({18, 10, 10}, 1s)),
              StartsWith("SAME"));
  EXPECT_THAT(text_diff(report_of_mix({10, 10, 10}), report_of_mix({18, 10, 10})), StartsWith("MORE"));
  Report unprofiled = report_of_mix({50, 10, 10});
  unprofiled.sample_rate = 0;
  EXPECT_THAT(text_diff(unprofiled, report_of_mix({10, 10, 10})),
              testing::AllOf(StartsWith("SAME"), HasSubstr("before has no profile")));
}

}  // namespace
}  // namespace loopscope::exporters
