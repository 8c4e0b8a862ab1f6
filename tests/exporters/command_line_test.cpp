#include "cli/command_line/command_line.hpp"

#include <gmock/gmock.h>

#include "cli/command_line/arguments.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

auto refused_with(const char* words) { return testing::ThrowsMessage<UsageError>(HasSubstr(words)); }

TEST(ParseDuration, TakesWhatPeopleType) {
  const std::vector<std::pair<const char*, trace::Duration>> cases{
      {"10s", 10s},   {"1.5m", 90s},   {"100ms", 100ms},    {"250us", 250us}, {"250µs", 250us},
      {"2h", 2h},     {" 1 s ", 1s},   {"10S", 10s},        {"1min", 1min},   {"1m30s", 90s},
      {".5s", 500ms}, {"0.1s", 100ms}, {"1h 2m 3s", 3723s}, {"2 Seconds", 2s}};
  for (const auto& [text, value] : cases) EXPECT_EQ(parse_duration(text), value) << text;
}

TEST(ParseDuration, RefusesNonsense) {
  for (const char* text :
       {"", " ", "s", ".", "nan", "nans", "inf", "1e3s", "1..5s", "1,5s", "5x", "1m30", "1s1s"}) {
    EXPECT_THAT([&] { parse_duration(text); }, refused_with("not a duration")) << text;
  }
  EXPECT_THAT([] { parse_duration("-1s"); }, refused_with("negative"));
  EXPECT_THAT([] { parse_duration("99999999999999999999h"); }, refused_with("too long"));
}

TEST(ParseDuration, BareNumbersAndZeroNeedTheCallersLeave) {
  EXPECT_THAT([] { parse_duration("10"); }, refused_with("10ms or 10s"));
  EXPECT_EQ(parse_duration("1.5", {.default_unit = 1s}), 1500ms);
  for (const char* zero : {"0", "0s", "0.1ns"}) {
    EXPECT_THAT([&] { parse_duration(zero); }, refused_with("more than zero"));
    EXPECT_EQ(parse_duration(zero, {.allow_zero = true}), 0s);
  }
}

TEST(ParseChoice, IgnoresCaseAndListsTheChoices) {
  EXPECT_EQ(parse_choice("Phases ", trace::detail_names), 1);
  EXPECT_THAT([] { parse_choice("all", trace::detail_names); }, refused_with("sample, phases, callbacks"));
}

class CommandLine : public testing::Test {
 protected:
  int run(const std::vector<std::string>& words) {
    const Verb verb{
        .name = "watch",
        .options = {{"-d,--duration", "TIME", "", [&](const auto& text) { duration = parse_duration(text); }},
                    {"--quiet", "", "", [&](const auto&) { quiet = true; }}},
        .command = [&](auto given) { command = std::move(given); },
        .run = [] { return 7; }};
    return run_command_line({verb, export_verb()}, words);
  }

  trace::Duration duration{};
  bool quiet = false;
  std::vector<std::string> command;
};

TEST_F(CommandLine, RunsTheVerbWithTheLastOfEachOption) {
  EXPECT_EQ(run({"watch", "-d", "1s", "--duration=2s", "--quiet"}), 7);
  EXPECT_EQ(duration, 2s);
  EXPECT_TRUE(quiet);
  EXPECT_THAT(command, testing::IsEmpty());
}

TEST_F(CommandLine, LeavesACommandsWordsAlone) {
  run({"watch", "--", "node", "-d", "[1,2]", "", "--", "--help", "export"});
  EXPECT_THAT(command, ElementsAre("node", "-d", "[1,2]", "", "--", "--help", "export"));
  run({"watch", "-d1s", "npm", "--quiet", "export", "--", "-x"});
  EXPECT_THAT(command, ElementsAre("npm", "--quiet", "export", "--", "-x"));
  EXPECT_FALSE(quiet);
}

TEST_F(CommandLine, SaysWhatIsWrong) {
  EXPECT_THAT([&] { run({"wach"}); }, refused_with("watch, export"));
  EXPECT_THAT([&] { run({"watch", "--fast", "--", "node"}); }, refused_with("no option --fast"));
  EXPECT_THAT([&] { run({"watch", "-d", "soon"}); }, refused_with("--duration: 'soon'"));
  EXPECT_THAT([&] { run({"export", "a.loop"}); }, refused_with("--format"));
}

TEST_F(CommandLine, PrintsHelpWithoutAVerb) {
  testing::internal::CaptureStdout();
  EXPECT_EQ(run({}), exit_done);
  EXPECT_THAT(testing::internal::GetCapturedStdout(), HasSubstr("export"));
}

}  // namespace
}  // namespace loopscope::cli
