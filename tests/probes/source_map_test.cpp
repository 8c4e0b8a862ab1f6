#include "probes/runtimes/sourcemap/source_map.hpp"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "probes/process/live/live_process.hpp"
#include "probes/runtimes/sourcemap/generated_frame.hpp"
#include "probes/runtimes/sourcemap/loader.hpp"
#include "tests/support/scratch_folder.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

SourceMap::Original start_of(const SourceMap& map) {
  return map.find({0, 0}).value_or(SourceMap::Original{});
}

std::string path_of_source(const std::string& source, const std::string& root = "") {
  const SourceMap map(R"({"mappings":"AAAA","sourceRoot":")" + root + R"(","sources":[")" + source + "\"]}",
                      "/srv/50%25/dist");
  return std::string(start_of(map).file);
}

std::string vlq(std::int64_t value) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  std::uint64_t rest = 2 * std::abs(value) + (value < 0 ? 1 : 0);
  do text += digits[rest % 32 + (rest >= 32 ? 32 : 0)];
  while ((rest /= 32) > 0);
  return text;
}

TEST(SourceMaps, SourcesAreUrls) {
  EXPECT_EQ(path_of_source("webpack://@scope/name/./src/a.ts"), "src/a.ts");
  EXPECT_EQ(path_of_source("webpack://app/./src/a.vue?vue&type=script"), "src/a.vue");
  EXPECT_EQ(path_of_source("webpack:///./node_modules/@scope/b/a.js"), "node_modules/@scope/b/a.js");
  EXPECT_EQ(path_of_source("../src/my%20%C3%A4.ts"), "/srv/50%25/src/my ä.ts");
  EXPECT_EQ(path_of_source("file://localhost/src/a%23.ts"), "/src/a#.ts");
  EXPECT_EQ(path_of_source("a.ts", "file:///src"), "/src/a.ts");
}

TEST(SourceMaps, AnIgnoredSourceIsADependency) {
  for (const std::string key : {"ignoreList", "x_google_ignoreList"}) {
    std::promise<std::optional<SourceMap>> map;
    map.set_value(SourceMap(
        R"({"sources":["a.ts","vendor.ts"],"mappings":"AAAA;ACAA",")" + key + R"(":[1,7,"x"]})", "/srv"));
    GeneratedFrame generated{{.owner = trace::Frame::Owner::user}, map.get_future()};
    EXPECT_EQ(generated.original().owner, trace::Frame::Owner::user);
    generated.at = {1, 0};
    EXPECT_EQ(generated.original().owner, trace::Frame::Owner::dependency);
  }
}

TEST(SourceMaps, NoTextInTheOriginalSourcesSpoilsTheMap) {
  const SourceMap map(R"({"sourcesContent" : ["\ud83d \"]\\", null, "\"mappings\":"], "sources": ["mappings"],
                          "names": ["\udc00"], "mappings" : "AA\u0043AA"})",
                      "/srv");
  EXPECT_THAT(start_of(map), ::testing::FieldsAre("/srv/mappings", SourceMap::Place{1, 0}, "", false));
}

TEST(SourceMaps, EveryPlaceIsFoundWhateverTheOrderOfItsLine) {
  std::mt19937 random(1);
  std::map<SourceMap::Place, std::uint32_t> lines;
  std::string mappings;
  for (std::uint32_t line = 0; line < 20; ++line, mappings += ';') {
    std::vector<std::uint32_t> columns(line % 3 == 0 ? random() % 3 : random() % 400);
    std::ranges::generate(columns, [column = 2U]() mutable { return column += 3; });
    if (line % 2 == 0) std::ranges::shuffle(columns, random);
    std::int64_t before = 0;
    for (const std::uint32_t column : columns) {
      mappings += vlq(column - std::exchange(before, column)) + "ACA,";
      lines.emplace(SourceMap::Place{line, column}, lines.size() + 1);
    }
  }
  const SourceMap map(R"({"sources":["a.ts"],"mappings":")" + mappings + "\"}", "/srv");
  for (std::uint32_t line = 0; line <= 20; ++line) {
    for (std::uint32_t column = 0; column < 1300; column += 7) {
      auto wanted = lines.upper_bound({line, column});
      if (wanted != lines.begin() && std::prev(wanted)->first.line == line) --wanted;
      ASSERT_EQ(map.find({line, column}).value_or(SourceMap::Original{}).place.line,
                wanted != lines.end() && wanted->first.line == line ? wanted->second : 0)
          << line << ":" << column;
    }
  }
}

class MapFiles : public ::testing::Test {
 protected:
  SourceMap load(const std::string& in_memory) const {
    return load_source_map(LiveProcess(::getpid()), folder_.path() / "app.js",
                           {.url = "app.js.map", .code = in_memory});
  }
  void write(const std::string& map) const {
    folder_.write("app.js", "\ufefff('ä');\n//# sourceMappingURL=app.js.map");
    folder_.write("app.js.map", map);
  }

  testing_support::ScratchFolder folder_;
  std::string code_ = "f('');\n//# ";
};

TEST_F(MapFiles, BelongToTheScriptInMemoryEvenInAWrapper) {
  write(R"({"sources":["a.ts"],"mappings":"AAAA,EACA"})");
  EXPECT_EQ(load(code_).find({0, 2}).value_or(SourceMap::Original{}).place.line, 1U);
  EXPECT_EQ(
      load("(function () {" + code_).find({0, 14}).value_or(SourceMap::Original{.place = {9}}).place.line,
      0U);
  for (const std::string& other : {"g" + code_.substr(1), "\n" + code_})
    EXPECT_THAT([&] { load(other); }, ThrowsMessage<Error>(HasSubstr("not the one that runs")));
  write(R"({"sources":["a.ts"],"mappings":")" + std::string(100, ';') + "AAAA\"}");
  EXPECT_THAT([&] { load(code_); }, ThrowsMessage<Error>(HasSubstr("longer script")));
}

TEST_F(MapFiles, MayHaveMillionsOfSegmentsAndUpTo256Megabytes) {
  std::string mappings = "AAAA";
  for (int count = 0; count < 7'000'000; ++count) mappings += ",CACA";
  write(R"({"sources":["a.ts"],"mappings":")" + mappings + "\"}");
  EXPECT_EQ(load(code_).find({0, 6'999'999}).value_or(SourceMap::Original{}).place.line, 6'999'999U);
  std::filesystem::resize_file(folder_.path() / "app.js.map", max_map_size + 1);
  EXPECT_THAT([&] { load(code_); }, ThrowsMessage<Error>(HasSubstr("larger than 256 MB")));
}

}  // namespace
}  // namespace loopscope::probes
