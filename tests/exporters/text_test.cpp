#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "exporters/text/report.hpp"
#include "exporters/text/sections.hpp"
#include "exporters/text/words.hpp"
#include "tests/exporters/sample_report.hpp"

namespace loopscope::exporters {
namespace {

using namespace std::chrono_literals;
using namespace trace;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

void expect_fits(const std::string& text, std::size_t most_lines) {
  std::istringstream stream(text);
  std::size_t lines = 0;
  for (std::string line; std::getline(stream, line); ++lines) {
    // A word that is too long for a line stays whole, after any label.
    const bool is_one_word = line.find(' ', 9) == std::string::npos || line.find('/') != std::string::npos;
    EXPECT_TRUE(columns_of(line) <= 80 || is_one_word) << line;
    EXPECT_EQ(printable(line), line);
  }
  EXPECT_LE(lines, most_lines) << text;
}

Report healthy_report() {
  Report report = sample_report();
  report.findings.clear();
  return report;
}

TEST(TextReport, LeadsWithTheVerdictAndFitsAScreen) {
  const std::string text = text_report(sample_report());
  EXPECT_THAT(text, StartsWith("STALLED: nextTick starvation in the timers phase for 1.00 s\n"
                               "  When  from 340 ms to 1.34 s into the trace; main loop of pid 41\n"));
  EXPECT_THAT(text, HasSubstr("setImmediate"));
  EXPECT_THAT(text, testing::ContainsRegex("timers +4 +1.00 s +74% █████████.* 2.00 µs +1.00 s +1.00 s\n"));
  EXPECT_THAT(text, HasSubstr("next_tick 12,345"));
  EXPECT_THAT(text, HasSubstr("fs.stat"));
  expect_fits(text, 24);
}

TEST(TextReport, AnOngoingStallOutranksALongerOneThatEnded) {
  Report report = sample_report();
  report.findings.push_back({.thread = {41, 41}, .duration = 200ms, .ongoing = true, .held_before = 3s});
  const std::string text = text_report(report);
  EXPECT_THAT(text, StartsWith("STUCK: long callback for at least 3.20 s, ongoing\n"));
  EXPECT_THAT(text, HasSubstr("from before it was traced"));
}

TEST(TextReport, CallsNeitherAShortCutStretchNorADeadProcessStuck) {
  Report report = healthy_report();
  report.findings = {{.thread = {41, 41}, .duration = 18ms, .ongoing = true}};
  EXPECT_THAT(text_report(report), StartsWith("STALLED: long callback for 18.0 ms\n"));
  report.findings = {{.thread = {41, 41}, .duration = 2s, .ongoing = true, .death = "SIGKILL"}};
  EXPECT_THAT(text_report(report), StartsWith("DIED: long callback for 2.00 s; then SIGKILL\n"));
  report.findings.clear();
  report.processes.at(0).death = out_of_heap;
  EXPECT_THAT(text_report(report),
              testing::AllOf(StartsWith("DIED: process 41 ran out of heap"), Not(HasSubstr("HEALTHY"))));
}

TEST(TextReport, ListsTheLeadingFunctionsWhereTheTimeIsSpreadOut) {
  Report report = healthy_report();
  const Culprit culprit{.frame = {"parse", "/a.js", 1},
                        .share = 0.05,
                        .runners_up = {{{"emit", "/a.js", 2}, 0.04}},
                        .common_caller = FrameShare{{"render", "/a.js", 3}, 0.9}};
  report.findings = {{.thread = {41, 41}, .duration = 1s, .culprit = culprit}};
  EXPECT_THAT(text_report(report),
              HasSubstr("  Where spread out: 5% in parse at a.js:1, 4% in emit at a.js:2\n"
                        "  Under render at /a.js:3 (90% of the time)\n"));
  report.findings[0].culprit = Culprit{.frame = culprit.frame, .share = 0.05};
  EXPECT_THAT(text_report(report),
              HasSubstr("Where mostly in the runtime; then parse at /a.js:1 (5% of the time)"));
}

TEST(TextReport, CallsARunHealthyOnlyIfAllOfItWasSeen) {
  EXPECT_THAT(text_report(healthy_report()), StartsWith("HEALTHY: no stall"));
  EXPECT_THAT(text_report({.complete = true}), StartsWith("NO LOOP"));
  EXPECT_THAT(text_report({.complete = false}), StartsWith("NO FINDINGS"));

  Report cut = healthy_report();
  cut.complete = false;
  EXPECT_THAT(text_report(cut), testing::AllOf(StartsWith("NO FINDINGS"), HasSubstr("incomplete")));

  Report lossy = healthy_report();
  lossy.losses.add({Loss::events, 12}, {});
  lossy.notes = lossy.losses.notes();
  EXPECT_THAT(text_report(lossy), testing::AllOf(StartsWith("NO FINDINGS"), HasSubstr("Lost 12 events")));
}

TEST(TextReport, MarksEstimatesAndShowsNotes) {
  Report report = healthy_report();
  EXPECT_THAT(text_report(report), Not(HasSubstr("~")));
  report.loops[0].estimated = true;
  report.notes = {"File work bypasses the pool."};
  EXPECT_THAT(text_report(report), testing::AllOf(HasSubstr("~77% busy"), HasSubstr("estimate"),
                                                  HasSubstr("Note: File work bypasses the pool.")));
}

TEST(TextReport, SummarisesWhatIsTooMuchToList) {
  Report report = sample_report();
  report.findings.resize(500, report.findings[0]);
  for (std::uint32_t line = 0; Finding & each : report.findings)
    each.culprit = Culprit{{.start_line = ++line}};
  report.findings_dropped = 7;
  report.loops.resize(60, report.loops[0]);
  report.pools.resize(20, report.pools[0]);
  report.notes.resize(30, "A note.");
  for (int kind = 0; kind < 40; ++kind) report.pools[0].work[std::to_string(kind)].count = 1;
  const std::string text = text_report(report);
  for (const char* rest :
       {"500 more findings", "55 more loops", "17 more pools", "25 more notes", "37 more kinds"}) {
    EXPECT_THAT(text, HasSubstr(rest));
  }
  expect_fits(text, 65);
}

TEST(TextReport, GroupsRepeatsRanksByTimeLostAndKeepsStartUpApart) {
  Report report = sample_report();
  Time now{};
  const auto stall = [&](const char* function, Duration length, Phase phase = Phase::poll) {
    return Finding{.phase = phase,
                   .start = std::exchange(now, now + length),
                   .duration = length,
                   .culprit = Culprit{{function, "/srv/a.js", 3}, {}, {}, 0.9}};
  };
  report.findings = {stall("load", 9s, Phase::startup), stall("once", 500ms), stall("often", 200ms),
                     stall("often", 300ms), stall("often", 200ms)};
  const std::string text = text_report(report);
  EXPECT_THAT(text, testing::StartsWith("STALLED: long callback in the poll phase, 3 times, 700 ms in all\n"
                                        "  Where often at /srv/a.js:3 (90% of the time)\n"));
  EXPECT_LT(text.find("once at"), text.find("Slow start: 9.00 s"));
  report.findings.resize(1);
  EXPECT_THAT(text_report(report), testing::AllOf(testing::StartsWith("HEALTHY"), HasSubstr("load at")));
}

TEST(TextReport, NamesOfAnyBytesAndLengthStayText) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    std::string name(random() % 200, ' ');
    for (char& byte : name) byte = static_cast<char>(random());
    Report report = sample_report();
    report.processes[0].command = report.loops[0].name = report.findings[0].summary = name;
    report.notes = {name};
    report.pools[0].work[name].count = 1;
    expect_fits(text_report(report), 45);
  }
}

TEST(TextReport, HasColourOnlyWhenAsked) {
  EXPECT_THAT(text_report(sample_report(), {.colour = true}), StartsWith("\x1b[1;31mSTALLED"));
}

TEST(TextReport, GivesTheTimeOfDayInTheLocalZone) {
  ::setenv("TZ", "CET-1", 1);
  ::tzset();
  Report report = sample_report();
  report.unix_time = 1'700'000'000s;
  report.findings[0].unix_start = report.unix_time + 340ms;
  EXPECT_THAT(text_report(report), HasSubstr("When  2023-11-14 23:13:20.340 CET, from 340 ms to 1.34 s"));
  report.findings[0].held_before = 3s;
  EXPECT_THAT(text_report(report), HasSubstr("When  from 2023-11-14 23:13:17.340 CET or earlier"));
  report.findings.clear();
  EXPECT_THAT(text_report(report), HasSubstr("23:13:20.000 CET"));
}

TEST(TextReport, SaysUnderItsVerdictThatItWasSampledAndWhatRootWouldAdd) {
  Report report = healthy_report();
  report.source = "ptrace";
  report.loops[0].estimated = true;
  report.loops[0].utilization = 0.001;
  const std::string text = text_report(report);
  EXPECT_THAT(text.substr(0, text.find("main loop")),
              testing::AllOf(HasSubstr("sampled"), HasSubstr("root")));
  EXPECT_THAT(text, HasSubstr(", <1% busy"));
}

TEST(TextReport, QuotesTheCulpritAndItsCallerAndCutsNeitherPath) {
  const std::string folder = '/' + std::string(300, 'd');
  Report report = sample_report();
  Frame inner{"parse", folder + "/node_modules/slow/index.js", 1, 1, Frame::Owner::dependency};
  Frame outer{"list", folder + "/orders/index.js", 2, 1, Frame::Owner::user};
  inner.source = "for (;;);";
  outer.source = "parse();";
  report.findings[0].culprit = Culprit{.frame = inner, .caller = outer, .share = 1};
  EXPECT_THAT(
      text_report(report),
      testing::AllOf(
          HasSubstr(folder + "/orders/index.js:2\n"),
          HasSubstr("  Code  index.js:1 (slow) | for (;;);\n        orders/index.js:2 | parse();\n")));
}

TEST(Words, AShortFrameTellsItsFileFromOthersOfThatName) {
  using Owner = Frame::Owner;
  EXPECT_EQ(short_frame_text({"parse", "/srv/node_modules/@a/json/lib/index.js", 36, 2, Owner::dependency}),
            "parse at index.js:36 (@a/json)");
  EXPECT_EQ(short_frame_text({"list", "/srv/orders/index.ts", 36, 2, Owner::user}),
            "list at orders/index.ts:36");
  EXPECT_EQ(short_frame_text({"list", "/srv/orders/list.ts", 36, 2, Owner::user}), "list at list.ts:36");
  EXPECT_EQ(short_frame_text({"e", "/srv/app.js", 1, 48213, Owner::user}), "e at app.js:1:48213");
  EXPECT_EQ(function_text({std::string(90, 'f'), "/srv/list.ts", 36, 2, Owner::user}, 0, 40),
            std::string(25, 'f') + "… at list.ts:36");
}

TEST(Words, NoPathAndNoFigureIsBrokenAtAnyWidth) {
  const std::vector<std::string> wholes{"/srv/" + std::string(100, 'd') + "/jobs.js:125",
                                        "/srv/my new app, v2/a b.js:7:19", "/var/lib/shop data/orders.db",
                                        "1.25 ms", "12.0 s"};
  const std::string text = "at " + wholes[0] + ", from f at " + wholes[1] + " on file " + wholes[2] +
                           ", for " + wholes[3] + " of " + wholes[4] + ".";
  for (std::size_t columns = 5; columns < 130; ++columns) {
    for (const std::string& whole : wholes)
      EXPECT_THAT(wrapped(text, columns), testing::Contains(HasSubstr(whole))) << columns;
  }
}

TEST(Words, PrintableEscapesOnlyWhatCouldDoHarm) {
  EXPECT_EQ(printable("a \"b\" C:\\x é世"), "a \"b\" C:\\x é世");
  EXPECT_EQ(printable("\x1b[2J\r\n\x7f"), "\\x1b[2J\\r\\n\\x7f");
  EXPECT_EQ(printable("\u009b"), "\\x9b");
  EXPECT_EQ(printable("\u202e\u202c\u2066\u2069"), "\\u202e\\u202c\\u2066\\u2069");
  EXPECT_EQ(printable("\xff-\xc3-\x9b"), "\\xff-\\xc3-\\x9b");
  EXPECT_EQ(printable(std::string_view("\0", 1)), "\\x00");
}

TEST(TextReport, AShortenedStackKeepsTheInnermostFramesThatHaveNames) {
  Stack stack;
  for (const char* name : {"libc.so.6+0x1", "libc.so.6+0x2", "libc.so.6+0x3", "read", "uv__fs_work",
                           "uv_fs_read", "uv_run", "main"})
    stack.push_back({.function = name, .owner = Frame::Owner::runtime, .native = true});
  Page page;
  write_stack(page, stack, 6);
  EXPECT_EQ(page.text,
            "    (3 frames of the runtime)\n    read\n    uv__fs_work\n    uv_fs_read\n"
            "    (2 frames of the runtime)\n");
}

TEST(Words, WidthIsInColumns) {
  EXPECT_EQ(shortened("世界世界", 6), "世界…");
  EXPECT_EQ(shortened("héllo", 5), "héllo");
  EXPECT_THAT(wrapped("one two three abcdefghij", 7), ElementsAre("one two", "three", "abcdefghij"));
  EXPECT_THAT(wrapped("one two three abcdefghij", 7, 8), ElementsAre("one two", "three", "abcdefgh", "ij"));
}

TEST(Words, FiguresRoundIntoTheNextUnit) {
  EXPECT_EQ(duration_text(999ns), "999 ns");
  EXPECT_EQ(duration_text(9996ns), "10.0 µs");
  EXPECT_EQ(duration_text(999'600ns), "1.00 ms");
  EXPECT_EQ(duration_text(59'990ms), "1m00s");
  EXPECT_EQ(duration_text(125min), "2h05m");
  EXPECT_EQ(count_text(999'999), "999,999");
  EXPECT_EQ(count_text(999'999'999), "1.00G");
  EXPECT_EQ(share_text(0.0001), "<1%");
  EXPECT_EQ(share_text(0.999), ">99%");
}

}  // namespace
}  // namespace loopscope::exporters
