// Real recordings of a Node.js program, by the first release and on arm64, each with the report that it gave.
#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "exporters/json.hpp"
#include "trace/recording/reader.hpp"

namespace loopscope::exporters {
namespace {

TEST(ReleasedRecordings, GiveEveryFigureThatTheyGaveThen) {
  for (const std::string name : {"v1-timed", "v1-sampled", "v2-arm64"}) {
    const std::string stem = LOOPSCOPE_TESTS_DIR "/trace/recordings/" + name;
    trace::Analysis analysis;
    trace::replay(stem + ".loop", analysis);
    const auto report = nlohmann::json::parse(json_report(analysis.report()));
    const auto now = report.flatten();
    auto then = nlohmann::json::parse(std::ifstream(stem + ".json"));
    // That release dropped the ends of a longer stack.
    constexpr std::size_t frames_kept_for_sure = 24;
    for (auto& finding : then.at("findings")) {
      if (finding.at("stack").size() > frames_kept_for_sure) finding.erase("stack");
      // These are for people to read.
      finding.erase("summary");
      finding.erase("advice");
      // It divided the loading of modules among their top levels, and not among the lines that asked for
      // them.
      if (finding.at("phase") == "startup") finding.at("culprit").erase("share");
    }
    const auto figures = then.flatten();
    for (const auto& [path, value] : figures.items()) EXPECT_EQ(now.at(path), value) << name << path;
    EXPECT_EQ(report.at("findings").size(), then.at("findings").size());
    EXPECT_EQ(report.at("loops").at(0).at("profile").is_null(), name.starts_with("v1"));
  }
}

}  // namespace
}  // namespace loopscope::exporters
