// Names and lines, checked against what V8 and a compiler's source map say.
#include <csignal>

#include "tests/support/fixture.hpp"
#include "trace/recording/reader.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::HasSubstr;

class Stacks : public TracingTest {
 protected:
  Outcome record_node(const Arguments& arguments) const {
    Outcome outcome = run(record(Arguments{"--", node()} + arguments));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }

  /// Records a sleep under code that this intrinsic of V8's has compiled. Gives the stack as V8 sees it.
  Json sleep_under(const std::string& compile) const {
    const Outcome outcome = record_node(
        {"--allow-natives-syntax", "--sparkplug", script("asleep_in_every_tier.js"), "300", compile});
    return Json::parse(outcome.out).at("asleep");
  }

  Json user_frames() const {
    Json found = Json::array();
    const Json stack = findings_of(exported_report()).at(0).at("stack");
    for (const Json& frame : stack) {
      if (frame.at("owner") == "user") found.push_back(frame);
    }
    return found;
  }

  void expect_stack(const Json& truth) const {
    const Json found = user_frames();
    // The first is the function that sleeps, on a later line than the one that took the stack.
    constexpr std::size_t named = 6;
    ASSERT_GT(found.size(), named) << found;
    for (std::size_t index = 0; index < named; ++index) {
      for (const char* field : {"function", "line", "column"})
        EXPECT_EQ(found[index + 1].at(field), truth[index].at(field)) << index;
    }
    EXPECT_EQ(found[1].at("inlined"), true);
  }

  /// Runs a generated script whose second line stalls, and that ends with `comment`.
  Json culprit_with_comment(const std::string& comment) {
    folder_.write(
        "app.js",
        "function a(t) {\nwhile (Date.now() < t); }\nsetTimeout(() => a(Date.now() + 250), 30);" + comment);
    record_node({"app.js"});
    return findings_of(exported_report()).at(0).at("culprit");
  }
  Json culprit_with_map(const std::string& url) {
    return culprit_with_comment("\n//# sourceMappingURL=" + url + "\n");
  }

  /// Line 2 of the script comes from line 41 of the source.
  const std::string map_ =
      R"({"version":3,"sources":["src/my app.ts"],"names":[],"mappings":"AAuCA;AACA;AACA"})";
};

TEST_F(Stacks, MatchErrorStackInEveryTier) {
  const Json truth = sleep_under("OptimizeFunctionOnNextCall");
  expect_stack(truth);
  EXPECT_THAT(exported_report().at("notes").dump(), ::testing::Not(HasSubstr("Maglev")));
}

TEST_F(Stacks, MatchErrorStackInMaglevOrSayWhyNot) {
  if (run({{node(), "-p", "process.config.variables.v8_enable_maglev"}}).out != "1\n")
    GTEST_SKIP() << "this Node has no Maglev";
  const Json truth = sleep_under("OptimizeMaglevOnNextCall");
  if (exported_report().at("notes").dump().find("Maglev") == std::string::npos) return expect_stack(truth);
  const Json outer = user_frames().at(1);
  EXPECT_EQ(outer.at("function"), "optimised");
  EXPECT_EQ(outer.at("line"), truth.at(2).at("line").get<int>() - 1);
}

TEST_F(Stacks, NoFrameGetsAWrongNameUnderCompaction) {
  struct Checker : trace::EventSink {
    void on_event(const trace::Event& event) override {
      const auto* sample = std::get_if<trace::StackSample>(&event.payload);
      if (sample == nullptr) return;
      for (const trace::Frame& frame : sample->stack) {
        if (!frame.file.starts_with("/srv/c") || frame.function.empty()) continue;
        const int number = std::stoi(frame.function.substr(1));
        EXPECT_EQ(frame.file, "/srv/c" + std::to_string(number) + ".js");
        EXPECT_EQ(frame.line, number + (frame.function[0] == 'g' ? 1 : 0)) << frame.function;
        ++checked;
      }
    }
    int checked = 0;
  } checker;
  record_node({"--expose-gc", "--stress-compaction", script("churn_code.js")});
  trace::replay(folder_.path() / "run.loop", checker);
  EXPECT_GT(checker.checked, 10);
}

TEST_F(Stacks, SurviveATargetThatIsKilled) {
  folder_.write("app.js", "setImmediate(() => setTimeout(function forever() { for (;;); }, 30));");
  Process target(in_folder({node(), "app.js"}));
  const auto tracer = attach(target);
  tracer->wait_for_err("forever at app.js:1");
  target.signal(SIGKILL);
  tracer->wait_for_exit();
  EXPECT_EQ(findings_of(exported_report()).at(0).at("culprit").at("function"), "forever");
  EXPECT_THAT(run(loopscope({"export", "run.loop", "--format", "folded"})).out,
              ::testing::ContainsRegex("long_callback;.*;forever at .*app.js:1 [0-9]+\n"));
  EXPECT_THAT(run(loopscope({"export", "run.loop", "--format", "chrome"})).out,
              HasSubstr(R"("name":"forever","cat":"frame")"));
}

TEST_F(Stacks, FollowASourceMapInAFileOrInline) {
  folder_.write("app.js.map", map_);
  folder_.write("map.json", map_);
  const std::string base64 = run(in_folder({"base64", "-w0", "map.json"})).out;
  for (const std::string& url : {std::string("app.js.map"), "data:application/json;base64," + base64}) {
    const Json culprit = culprit_with_map(url);
    EXPECT_EQ(culprit.at("file"), (folder_.path() / "src/my app.ts").string());
    EXPECT_EQ(culprit.at("line"), 41);
  }
}

TEST_F(Stacks, FollowEveryFormOfTheCommentAndNoStringThatLooksLikeOne) {
  folder_.write("app.js.map", map_);
  for (const char* comment : {"\n//@ sourceMappingURL=app.js.map", "//#sourceMappingURL=app.js.map \r\n",
                              "\n/*#\t sourceMappingURL=app.js.map */\n\n\n\n\n\n//# debugId=1\n"})
    EXPECT_EQ(culprit_with_comment(comment).at("line"), 41) << comment;
  for (const char* comment :
       {"\n'//# sourceMappingURL=app.js.map'", "\n//# sourceMappingURL=app.js.map\nvoid 0;"})
    EXPECT_EQ(culprit_with_comment(comment).at("line"), 2) << comment;
}

TEST_F(Stacks, FollowAHugeInlineMapOnTheLineOfTheCode) {
  folder_.write("map.json", R"({"sourcesContent":[")" + std::string(54 << 20, 'x') + "\"]," + map_.substr(1));
  const std::string base64 = run(in_folder({"base64", "-w0", "map.json"})).out;
  folder_.write(
      "app.js",
      "setTimeout(function forever() {\nfor (;;); }, 30);//# sourceMappingURL=data:application/json;base64," +
          base64);
  Process tracer(record({"--", node(), "app.js"}));
  tracer.wait_for_err("forever at my app.ts:41");
  EXPECT_TRUE(tracer.running());
}

TEST_F(Stacks, UseNoMapThatADeployHasPutInPlaceOfTheirOwn) {
  const std::string comment = "\n//# sourceMappingURL=app.js.map\n";
  const std::string code =
      "setTimeout(() => { require('fs').writeSync(1, 'ready'); (function old() {\nfor (;;); })() }, 99);";
  for (const bool replaces_script : {true, false}) {
    folder_.write("app.js", code + comment);
    folder_.write("app.js.map", map_);
    Process target(in_folder({node(), "app.js"}));
    target.wait_for_out("ready");
    if (replaces_script) folder_.write("app.js", "function brandNew() {\n}" + comment);
    folder_.write("app.js.map", R"({"sources":["new.ts"],"mappings":"AAAA;AAMA"})");
    attach(target, {"-d", "0.3s"})->wait_for_exit();
    const Json report = exported_report();
    const Json culprit = report.at("findings").at(0).at("culprit");
    EXPECT_EQ(culprit.at("file"), (folder_.path() / "app.js").string());
    EXPECT_EQ(culprit.at("line"), 2);
    EXPECT_THAT(report.at("notes").dump(), HasSubstr("source map cannot be used"));
  }
}

TEST_F(Stacks, KeepANameThatHasHalfOfASurrogatePair) {
  record_node(
      {"-e",
       R"(vm.runInThisContext('setTimeout(function a() { for (const end = Date.now() + 250; Date.now() < end;); }, 30)', '/srv/\ud83d \ud83d\ude00\ude00.js'))"});
  EXPECT_EQ(findings_of(exported_report()).at(0).at("culprit").at("file"), "/srv/\ufffd \U0001f600\ufffd.js");
}

TEST_F(Stacks, KeepTheGeneratedLineWhenTheMapIsMissingOrBroken) {
  folder_.write("broken.map", map_.substr(0, 30));
  for (const char* url : {"missing.map", "broken.map"}) {
    const Json culprit = culprit_with_map(url);
    EXPECT_EQ(culprit.at("file"), (folder_.path() / "app.js").string());
    EXPECT_EQ(culprit.at("line"), 2);
    EXPECT_THAT(exported_report().at("notes").dump(), HasSubstr("source map cannot be used"));
  }
}

}  // namespace
}  // namespace loopscope::testing_support
