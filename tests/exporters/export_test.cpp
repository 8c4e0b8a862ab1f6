// `report` and `export` as a user runs them, on recordings made here.
#include <gmock/gmock.h>
#include <poll.h>
#include <pty.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "cli/output/progress_bar.hpp"
#include "cli/output/terminal.hpp"
#include "exporters/formats.hpp"
#include "tests/exporters/incident_run.hpp"
#include "tests/exporters/profiled_run.hpp"
#include "tests/exporters/random_events.hpp"
#include "tests/support/node.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scratch_folder.hpp"
#include "trace/recording/writer.hpp"

namespace loopscope::testing_support {
namespace {

using namespace std::chrono_literals;
using namespace trace;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

std::string recording_of(const std::vector<Event>& events) {
  StringSink sink;
  RecordingWriter writer(sink);
  for (const Event& event : events) writer.on_event(event);
  return sink.text;
}

/// Enough for an export to write many pieces.
std::vector<Event> long_run() {
  EventList run;
  run.found();
  for (int turn = 0; turn < 20'000; ++turn) run.phase(Phase::poll, 1ms).phase(Phase::poll_wait, 1ms);
  return run.end().events;
}

class Export : public testing::Test {
 protected:
  Export() { folder.write("run.loop", recording_of(eventful_run().events)); }

  Command command(const Arguments& arguments) const {
    return {.arguments = arguments, .folder = folder.path()};
  }
  Outcome loopscope(const Arguments& arguments) const {
    return run(command(Arguments{LOOPSCOPE_BINARY} + arguments));
  }

  std::string exported(const std::string& format, const Arguments& options = {}) const {
    const Outcome outcome = loopscope(Arguments{"export", "run.loop", "--format", format} + options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::vector<std::string> files() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path()))
      names.push_back(entry.path().filename());
    return names;
  }

  ScratchFolder folder;
};

TEST_F(Export, AWindowHasItsOwnFiguresAndWholeFindings) {
  const json report = json::parse(exported("json", {"--from", "1.2s", "--to", "2.1s"}));
  EXPECT_EQ(report["duration_ms"], 900);
  EXPECT_EQ(report["excerpt"], json({{"from_ms", 1200}, {"to_ms", 2100}, {"recording_ms", 5000}}));
  const json& loop = report["loops"][0];
  EXPECT_EQ(loop["observed_ms"], 900);
  EXPECT_EQ(loop["phases"]["timers"]["total_ms"], 200);
  EXPECT_EQ(loop["iterations"], 1);
  EXPECT_EQ(loop["queues"]["timers"]["max"], 2) << "the depth that held at the edge, not the earlier peak";
  EXPECT_EQ(report["pools"][0]["work"], json::object());

  const json all = json::parse(exported("json"))["findings"];
  ASSERT_EQ(all.size(), 4);
  EXPECT_EQ(report["findings"], json::array({all[0], all[1]}));
}

TEST_F(Export, AJobThatWaitsAcrossTheEdgeKeepsItsWholeWait) {
  const json pool = json::parse(exported("json", {"--from", "3.3s"}))["pools"][0];
  EXPECT_EQ(pool["max_queue_depth"], 1);
  EXPECT_EQ(pool["saturated_ms"], 100);
  EXPECT_EQ(pool["work"]["fs.stat"]["wait"]["max_ms"], 400);
}

TEST_F(Export, EveryFormatLeavesOutWhatIsOutsideTheWindow) {
  for (const exporters::Format& format : exporters::formats()) {
    const std::string name(format.name);
    EXPECT_THAT(exported(name, {"--from", "2.1s"}), HasSubstr("loadConfig")) << name;
    for (const Arguments& window : {Arguments{"--from", "2.4s"}, Arguments{"--to", "2s"}})
      EXPECT_EQ(exported(name, window).find("loadConfig"), std::string::npos) << name;
  }
  const Outcome quiet = loopscope({"report", "run.loop", "--from", "1.5s", "--to", "2s"});
  EXPECT_THAT(quiet.out, testing::AllOf(testing::StartsWith("HEALTHY"), HasSubstr("1.50 s to 2.00 s")));
}

TEST_F(Export, AWindowWithNothingInItIsBadUsage) {
  for (const auto& [window, words] : {std::pair{Arguments{"--from", "6s"}, "past the end"},
                                      {{"--from", "2s", "--to", "2s"}, "not after --from"},
                                      {{"--to", "soon"}, "not a duration"}}) {
    for (const Arguments& verb : {Arguments{"report"}, Arguments{"export", "-f", "chrome", "-o", "x.json"}}) {
      const Outcome outcome = loopscope(verb + Arguments{"run.loop"} + window);
      EXPECT_EQ(outcome.status, 2);
      EXPECT_THAT(outcome.err, HasSubstr(words));
    }
  }
  EXPECT_THAT(files(), ElementsAre("run.loop"));
}

TEST_F(Export, ANameThatEndsInGzGetsGzip) {
  folder.write("run.loop", recording_of(long_run()));
  for (const exporters::Format& format : exporters::formats()) {
    exported(std::string(format.name), {"-o", "out.gz"});
    const Outcome unpacked = run(command({"gzip", "-dc", "out.gz"}));
    EXPECT_EQ(unpacked.status, 0) << unpacked.err;
    EXPECT_TRUE(unpacked.out == exported(std::string(format.name))) << format.name;
  }
}

TEST_F(Export, AFailedWriteKeepsTheOldFile) {
  folder.write("run.loop", recording_of(long_run()));
  folder.write("old.json", "old");
  for (const char* name : {"old.json", "new.json"}) {
    const Outcome outcome = run(command(
        {"prlimit", "--fsize=400000", LOOPSCOPE_BINARY, "export", "run.loop", "-f", "chrome", "-o", name}));
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, HasSubstr("ulimit -f"));
  }
  EXPECT_EQ(folder.read("old.json"), "old");
  EXPECT_THAT(files(), UnorderedElementsAre("run.loop", "old.json"));
}

TEST_F(Export, AnInterruptedExportKeepsTheOldFile) {
  const std::string bytes = recording_of(long_run());
  const std::filesystem::path fifo = folder.path() / "fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  folder.write("old.json", "old");
  for (const auto& [signal, name] : {std::pair{SIGINT, "old.json"}, {SIGKILL, "new.json"}}) {
    Process exporter(command({LOOPSCOPE_BINARY, "export", "fifo", "-f", "chrome", "-o", name}));
    // The export is under way once it has opened the FIFO, and cannot end without the last byte.
    std::ofstream feed(fifo);
    feed << bytes.substr(0, bytes.size() - 1) << std::flush;
    exporter.signal(signal);
    EXPECT_EQ(exporter.wait_for_exit().status, -signal);
  }
  EXPECT_EQ(folder.read("old.json"), "old");
  EXPECT_THAT(files(), UnorderedElementsAre("run.loop", "old.json", "fifo"));
}

TEST_F(Export, EveryFormatTakesADamagedRecordingAndSaysSo) {
  std::string bytes = folder.read("run.loop");
  bytes.back() ^= 1;  // in the last chunk's checksum
  folder.write("run.loop", bytes);
  for (const exporters::Format& format : exporters::formats()) {
    const Outcome outcome = loopscope({"export", "run.loop", "-f", std::string(format.name)});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("loadConfig"));
    EXPECT_THAT(outcome.err, HasSubstr("damaged: only its first"));
  }
}

TEST_F(Export, AProfileOfARecordingThatHasNoneGetsAWarning) {
  folder.write("profiled.loop", recording_of(profiled_run().events));
  const std::string released = LOOPSCOPE_TESTS_DIR "/trace/recordings/v1-timed.loop";
  for (const char* format : {"folded", "pprof", "cpuprofile"}) {
    const Outcome outcome = loopscope({"export", released, "-f", format});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("listOnTimeout"));
    EXPECT_THAT(outcome.err, HasSubstr("only stalls and spins were sampled"));
    EXPECT_EQ(loopscope({"export", "profiled.loop", "-f", format}).err, "");
  }
}

TEST_F(Export, ARecordingOfANewerVersionIsRefusedByName) {
  folder.write("run.loop", folder.read("run.loop").replace(8, 1, "\x07"));
  const Outcome outcome = loopscope({"export", "run.loop", "-f", "html", "-o", "x.html"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("format version 7"));
  EXPECT_THAT(files(), ElementsAre("run.loop"));
}

TEST_F(Export, AChromeTraceTooLargeForABrowserGetsAWarning) {
  EXPECT_EQ(loopscope({"export", "run.loop", "-f", "chrome"}).err, "");
  EventList large;
  for (int callback = 0; callback < 280; ++callback)
    large.add(CallbackBegan{std::string(1'000'000, 'x')}).pass(1ms);
  folder.write("run.loop", recording_of(large.end().events));
  const Outcome outcome = loopscope({"export", "run.loop", "-f", "chrome", "-o", "/dev/null"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err,
              testing::MatchesRegex("[^\n]* about 2[6-9][0-9] MB [^\n]*--format perfetto[^\n]*\n"));
}

TEST(ProgressBar, ShowsOnATerminalOnlyAndWipesItself) {
  int screen = -1;
  int terminal = -1;
  ASSERT_EQ(openpty(&screen, &terminal, nullptr, nullptr, nullptr), 0);
  setenv("TERM", "xterm", 1);
  testing::internal::CaptureStderr();
  const int file = dup(STDERR_FILENO);
  cli::ProgressBar off_terminal("Hidden");
  dup2(terminal, STDERR_FILENO);
  {
    cli::ProgressBar bar("Exporting");
    for (pollfd drawn{screen, POLLIN}; poll(&drawn, 1, 10) == 0;) bar.show(0.5);
  }
  cli::flush_status();
  dup2(file, STDERR_FILENO);
  off_terminal.show(0.5);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");

  for (const int descriptor : {terminal, file}) close(descriptor);
  std::string shown;
  for (char letter = 0; read(screen, &letter, 1) == 1;) shown += letter;
  close(screen);
  EXPECT_THAT(shown, HasSubstr("Exporting [############            ]  50%"));
  EXPECT_THAT(shown, testing::EndsWith("left\r\x1b[K"));
}

/// The published schema lets fields be added. This makes it fail on any that it does not describe, or lacks.
void close_objects(json& schema) {
  if (!schema.is_structured()) return;
  for (json& part : schema) close_objects(part);
  if (!schema.contains("properties")) return;
  schema["additionalProperties"] = false;
  schema["required"] = json::array();
  for (const auto& [name, field] : schema["properties"].items()) schema["required"].push_back(name);
}

TEST_F(Export, TheReportFollowsItsSchema) {
  const std::string published = LOOPSCOPE_TESTS_DIR "/../docs/report.schema.json";
  json schema = json::parse(std::ifstream(published));
  close_objects(schema);
  folder.write("closed.json", schema.dump());
  exported("json", {"-o", "whole.json"});
  exported("json", {"-o", "part.json", "--from", "1s", "--to", "2.1s"});
  folder.write("run.loop", recording_of(random_events(1, 3000)));
  exported("json", {"-o", "random.json"});
  folder.write("run.loop", recording_of({}));
  exported("json", {"-o", "empty.json"});

  const Arguments validator{"/usr/bin/python3", "-m", "jsonschema"};
  const Arguments reports{"-i", "whole.json", "-i", "part.json", "-i", "random.json", "-i", "empty.json"};
  for (const std::string& file : {published, std::string("closed.json")}) {
    const Outcome outcome = run(command(validator + reports + Arguments{file}));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
  json wrong = json::parse(folder.read("whole.json"));
  wrong["findings"][0]["culprit"]["line"] = "five";
  folder.write("wrong.json", wrong.dump());
  EXPECT_THAT(run(command(validator + Arguments{"-i", "wrong.json", published})).err, HasSubstr("five"));
}

TEST(FindingKinds, AreAllInTheSchemaAndTheManual) {
  const json schema = json::parse(std::ifstream(LOOPSCOPE_TESTS_DIR "/../docs/report.schema.json"));
  EXPECT_EQ(schema.at("/$defs/finding/properties/kind/enum"_json_pointer), json(finding_names));
  std::ifstream page(LOOPSCOPE_TESTS_DIR "/../docs/findings.md");
  const std::string manual(std::istreambuf_iterator<char>(page), {});
  for (const std::string_view name : finding_names)
    EXPECT_THAT(manual, HasSubstr("\n| `" + std::string(name) + "` | "));
}

TEST_F(Export, TheHtmlReportWorksInChromium) {
  exported("html", {"-o", "report.html"});
  folder.write("run.loop", recording_of(profiled_run().events));
  exported("html", {"-o", "profile.html"});
  folder.write("run.loop", recording_of(incident_run().events));
  run(command({"env", "TZ=CET-1CEST,M3.5.0,M10.5.0/3", LOOPSCOPE_BINARY, "export", "run.loop", "-f", "html",
               "-o", "incident.html"}));
  const std::string checks = LOOPSCOPE_TESTS_DIR "/exporters/html_in_browser.mjs";
  const Outcome outcome = run(command({testing_support::node(), checks, hostile_name}));
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

/// More of everything than the page has room for, under names that swell most when they are escaped.
std::vector<Event> crowded_run() {
  std::mt19937 random(1);
  const auto name = [&] { return std::to_string(random()) + std::string(300, '<'); };
  EventList run;
  std::get<RecordingBegan>(run.events.front().payload).sample_rate = 100;
  for (std::int32_t tid = 100; tid < 1000; ++tid) {
    run.on(tid, LoopFound{name(), Phase::poll_wait}).on(0, Note{name()});
    run.add(JobSubmitted{1, name()}).on(tid + 1000, JobStarted{1}).pass(1ms).on(tid + 1000, JobFinished{});
    run.on(tid, StackSample{Activity::javascript, 1ms, {script_frame(name(), name(), 1)}});
  }
  run.found();
  for (int stall = 0; stall < 300; ++stall) add_stall(run, name());
  for (int turn = 0; turn < 80'000; ++turn) {
    const auto tid = static_cast<std::int32_t>(100 + turn % 20);
    run.on(tid, QueueDepth{static_cast<Queue>(turn % queue_names.size()), random()})
        .on(tid, PhaseBegan{Phase::poll});
    run.pass(Duration(random() % 1'000'000)).on(tid, PhaseBegan{Phase::poll_wait});
  }
  return run.end().events;
}

json data_of(const std::string& page) {
  const std::size_t begin = page.find("{\"command\":");
  return json::parse(page.substr(begin, page.find('<', begin) - begin));
}

TEST_F(Export, TheHtmlReportSaysWhenItsProfileHasTooFewSamples) {
  EventList run;
  run.with_profile().found().pass(1s).add(StackSample{Activity::javascript, 10ms, {{"f"}}});
  folder.write("run.loop", recording_of(run.end().events));
  EXPECT_THAT(data_of(exported("html"))["profile"]["notes"].dump(), HasSubstr("only 1 sample,"));
}

TEST_F(Export, TheHtmlReportCoarsensALongProfileAndKeepsItsTotal) {
  constexpr int samples = 100'000;
  std::mt19937 random(1);
  EventList run;
  run.found();
  for (int index = 0; index < samples; ++index) {
    const Frame rare = script_frame("rare" + std::to_string(random() % 50'000), "/srv/a.js", 1);
    const Stack stack{index % 2 == 0 ? rare : script_frame("hot", "/srv/a.js", 9),
                      script_frame("caller", "/srv/a.js", 5)};
    run.pass(10ms).on(100 + index % 41, StackSample{Activity::javascript, 10ms, stack});
  }
  folder.write("run.loop", recording_of(run.end().events));
  const json profile = data_of(exported("html"))["profile"];
  EXPECT_LE(profile.dump().size(), 1'000'000);
  EXPECT_GT(profile["binWidth"], 0);
  EXPECT_GT(profile["cut"], 0);
  EXPECT_EQ(profile["loops"].back(), "the other loops");
  std::map<std::string, std::int64_t> microseconds;
  for (std::size_t index = 0; index < profile["samples"].size(); index += 5) {
    const std::size_t function = profile["calls"][2 * profile["samples"][index + 3].get<std::size_t>() - 1];
    const std::string name = profile["functions"]["functions"][function][0];
    microseconds[name == "hot" ? name : "rest"] += profile["samples"][index + 4].get<std::int64_t>();
  }
  EXPECT_THAT(microseconds,
              ElementsAre(testing::Pair("hot", samples * 5000), testing::Pair("rest", samples * 5000)));
}

TEST_F(Export, TheHtmlReportOfACrowdedRunStaysUnderFiveMegabytes) {
  folder.write("run.loop", recording_of(crowded_run()));
  const std::string page = exported("html");
  EXPECT_LT(page.size(), 5'000'000);
  const json data = data_of(page);
  EXPECT_GT(data["profile"]["cut"], 0);
  EXPECT_GT(data["findings"]["leftOut"], 0);
  EXPECT_GT(data["tables"]["leftOut"], 0);
  EXPECT_GT(data["timeline"]["lanesLeftOut"], 0);
  EXPECT_GT(data["timeline"]["longestLeftOut"], 0);
}

}  // namespace
}  // namespace loopscope::testing_support
