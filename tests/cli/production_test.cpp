// watch, check and diff.
#include <csignal>
#include <fstream>

#include "tests/support/watch_fixture.hpp"

namespace loopscope::testing_support {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string alert_rules = LOOPSCOPE_TESTS_DIR "/../packaging/alerts.yml";

class Watch : public WatchTest {
 protected:
  /// The line that ends the finding with this id.
  static Json end_of(Process& watcher, int id) {
    std::vector<Json> lines;
    watcher.wait_for_line([&](const std::string& line) {
      lines.push_back(Json::parse(line));
      return lines.back().at("event") == "ended" && lines.back().at("id") == id;
    });
    return lines.back();
  }
};

TEST_F(Watch, PrometheusFiresTheAlertWhileTheTargetIsStuck) {
  const auto target = start_obedient();
  const auto watcher = watch(*target, {"--listen", "0"});
  const std::string address = watcher->error_line_after("http://");
  ASSERT_THAT(address, ::testing::StartsWith("127.0.0.1:"));
  std::ofstream(folder_.path() / "prometheus.yml")
      << "global: {scrape_interval: 500ms, scrape_timeout: 500ms, evaluation_interval: 500ms}\n"
      << "rule_files: ['" << alert_rules << "']\n"
      << "scrape_configs: [{job_name: watch, static_configs: [{targets: ['"
      << address.substr(0, address.find('/')) << "']}]}]\n";
  Process prometheus(in_folder({"prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                                "--web.listen-address=127.0.0.1:0"}));
  const std::string server = prometheus.error_line_after("msg=\"Listening on\" address=");
  target->send("hog\nstarve\n");
  const std::string alerts = wait_for(
      "http://" + server + "/api/v1/query?query=ALERTS%7Balertname=%22EventLoopStarved%22%7D", "firing");
  EXPECT_THAT(alerts, HasSubstr("nexttick_starvation"));
  EXPECT_THAT(alerts, HasSubstr(R"("name":"node obedient.js")"));

  const std::string metrics = get("http://" + address);
  EXPECT_THAT(metrics, HasSubstr("loopscope_findings_total{kind=\"nexttick_starvation\"} 1"));
  EXPECT_THAT(metrics,
              HasSubstr("loopscope_pool_wait_seconds_count{process=\"0\",kind=\"crypto.pbkdf2\"} 4"));
  std::ofstream(folder_.path() / "metrics") << metrics;
  const Outcome lint = run(
      in_folder({"sh", "-c", "promtool check metrics <metrics && promtool check rules \"$0\"", alert_rules}));
  EXPECT_EQ(lint.status, 0) << lint.out << lint.err;
}

TEST_F(Watch, AlertsNameTheServiceAndMissLoopscopeItself) {
  const Outcome outcome =
      run(in_folder({"promtool", "test", "rules", LOOPSCOPE_TESTS_DIR "/packaging/alerts_test.yml"}));
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(Watch, GosPprofFetchesAProfileThatNamesTheService) {
  const auto target = start_obedient();
  const auto watcher = watch(*target, {"--listen", "0"});
  const std::string address = watcher->error_line_after("http://");
  target->send("serve\n");
  target->wait_for_out("serving");
  Command pprof = in_folder({"pprof", "-top", "-seconds=2", "-tagfocus=name=obedient.js",
                             "http://" + address.substr(0, address.find('/')) + "/debug/pprof/profile"});
  pprof.environment["PPROF_TMPDIR"] = folder_.path();
  const Outcome outcome = run(pprof);
  EXPECT_THAT(outcome.out, HasSubstr("serveRequest")) << outcome.err;
}

TEST_F(Watch, BoundsProfilesAndStopsWhileTheyAreCollected) {
  const auto target = start_obedient();
  const auto watcher = watch(*target, {"--listen", "0"});
  const std::string metrics = "http://" + watcher->error_line_after("http://");
  const std::string url = metrics.substr(0, metrics.rfind('/')) + "/debug/pprof/profile?seconds=";
  for (const char* seconds : {"0", "-1", "121", "1.5", "soon", "", "99999999999999999999999"})
    EXPECT_THAT(get(url + seconds), HasSubstr("from 1 to 120")) << seconds;

  // One of these is refused at once, and the others wait.
  Process clients(in_folder(
      {"sh", "-c", R"(for n in 1 2 3 4 5; do curl -s --noproxy '*' "$0" & done; wait)", url + "120"}));
  clients.wait_for_out("4 profiles are being collected");
  EXPECT_THAT(get(metrics), HasSubstr("loopscope_processes"));
  ::kill(-clients.pid(), SIGKILL);
  Process next(
      in_folder({"sh", "-c", R"(until curl -sNf --noproxy '*' -D - "$0"; do sleep 0.1; done)", url + "120"}));
  next.wait_for_out("200 OK");
  watcher->signal(SIGTERM);
  EXPECT_EQ(watcher->wait_for_exit().status, 0);
}

TEST_F(Watch, MatchesAnywhereInALongCommandLine) {
  const std::string mark = folder_.path().filename();
  const Process target(in_folder({node(), script("obedient.js"), std::string(100'000, 'x'), mark}));
  Process watcher(loopscope({"watch", "--match", "x.*y.*z" + mark + "| " + mark + "$"}));
  EXPECT_THAT(watcher.error_line_after("Tracing process "),
              ::testing::StartsWith(std::to_string(target.pid())));
}

TEST_F(Watch, FollowsRestartsWithoutNewSeries) {
  const std::string mark = folder_.path().filename();
  Process watcher(loopscope({"watch", "--match", "obedient.js " + mark + "$", "--listen", "localhost:0"}));
  const std::string url = "http://" + watcher.error_line_after("http://");
  for (int round = 0; round < 2; ++round) {
    Process target(in_folder({node(), script("obedient.js"), mark}));
    wait_for(url, "loopscope_process_id{process=\"0\"} " + std::to_string(target.pid()));
    target.send("starve\n");
    watcher.wait_for_line([&](const std::string& line) {
      const Json finding = Json::parse(line);
      return finding.at("pid") == target.pid() && finding.at("kind") == "nexttick_starvation" &&
             finding.at("ongoing") == true;
    });
    target.signal(SIGKILL);
    EXPECT_THAT(wait_for(url, "loopscope_processes 0"), Not(HasSubstr("process=")));
  }
  watcher.signal(SIGTERM);
  EXPECT_EQ(watcher.wait_for_exit().status, 0);
}

TEST_F(Watch, SavesARecordingAroundAFindingWithinItsLimits) {
  fs::create_directory(folder_.path() / "saved here");
  const fs::path old = folder_.path() / "saved here/loopscope-20200101T000000.000Z-long_callback-1.loop";
  const fs::path foreign = folder_.path() / "saved here/mine.loop";
  for (const fs::path& file : {old, foreign}) std::ofstream(file) << std::string(1 << 20, 'x');
  const auto target = start_obedient();
  const auto watcher = watch(*target, {"--save", "saved here", "--save-limit", "1MB"});
  target->send("stall 300\n");
  const std::string path = end_of(*watcher, 1).at("recording");
  Json report;
  eventually(
      [&] {
        return (report = Json::parse(run(loopscope({"export", path, "--format", "json"})).out))
                   .at("complete") == true;
      },
      [&] { return report.dump(); });
  EXPECT_EQ(report.at("findings").at(0).at("culprit").at("file"), script("obedient.js"));
  EXPECT_FALSE(fs::exists(old));
  EXPECT_TRUE(fs::exists(foreign));
  target->send("stall 300\n");
  EXPECT_EQ(end_of(*watcher, 2).at("recording"), nullptr);
}

TEST_F(Watch, OnlyCountsWhatItIgnores) {
  const auto target = start_obedient();
  const auto watcher = watch(*target, {"--listen", "0", "--ignore", "blocking_call"});
  const std::string url = "http://" + watcher->error_line_after("http://");
  target->send("stall 300\n");
  EXPECT_THAT(wait_for(url, "loopscope_findings_ignored_total{kind=\"blocking_call\"} 1"),
              HasSubstr("loopscope_findings_total{kind=\"blocking_call\"} 0"));
  watcher->signal(SIGTERM);
  EXPECT_THAT(watcher->wait_for_exit(),
              ::testing::FieldsAre(0, Not(HasSubstr("blocking_call")), HasSubstr("Ignored 1 finding")));
}

TEST_F(Watch, GoesOnWhileNothingReadsItsLines) {
  const auto target = start_obedient();
  const Descriptor full = full_pipe("full");
  Process watcher(in_folder({"sh", "-c", R"(exec "$0" watch --listen 0 -p "$1" >full)", LOOPSCOPE_BINARY,
                             std::to_string(target->pid())}));
  const std::string url = "http://" + watcher.error_line_after("http://");
  watcher.wait_for_err("Tracing");
  target->send("starve\n");
  wait_for(url, "loopscope_findings_ongoing{kind=\"nexttick_starvation\"} 1");
  target->signal(SIGKILL);
  EXPECT_EQ(watcher.wait_for_exit().status, 0);
}

TEST_F(Watch, NamesAnAddressThatIsTaken) {
  const auto target = start_obedient();
  const auto first = watch(*target, {"--listen", ":0"});
  const std::string address = first->error_line_after("http://");
  const Outcome second = run(loopscope(
      {"watch", "-p", std::to_string(target->pid()), "--listen", address.substr(0, address.find('/'))}));
  EXPECT_EQ(second.status, cannot_trace_or_read);
  EXPECT_THAT(second.err, HasSubstr("already in use"));
}

class Check : public TracingTest {
 protected:
  Outcome check(const Arguments& arguments) const { return run(loopscope(Arguments{"check"} + arguments)); }
  const std::string stalls_ =
      "function rebuild() { for (const end = Date.now() + 400; Date.now() < end;); } setTimeout(rebuild, 50)";
};

TEST_F(Check, FailsOnAFindingAndNamesItsCulprit) {
  const Outcome live = check({"-o", "run.loop", "--", node(), "-e", stalls_});
  EXPECT_EQ(live.status, 1);
  EXPECT_THAT(live.err, HasSubstr("Where rebuild"));
  const Outcome replayed = check({"run.loop", "--max-stall", "0.3s"});
  EXPECT_EQ(replayed.status, 1);
  EXPECT_THAT(replayed.out, HasSubstr("Where rebuild"));
  EXPECT_EQ(check({"run.loop", "--max-stall", "20s"}).status, 0);
  EXPECT_EQ(check({"--fail-on", "Busy-Spin, pool_saturation", "run.loop"}).status, 0);

  fs::resize_file(folder_.path() / "run.loop", fs::file_size(folder_.path() / "run.loop") - 1);
  EXPECT_EQ(check({"run.loop", "--max-stall", "20s"}).status, cannot_trace_or_read);
}

TEST_F(Check, LetsAKnownFaultPassButStillCountsIt) {
  ASSERT_EQ(check({"-o", "run.loop", "--", node(), "-e", stalls_}).status, 1);
  EXPECT_EQ(check({"run.loop", "--fail-on", "slow_start"}).status, 1);
  EXPECT_EQ(check({"run.loop", "--ignore", "other"}).status, 1);
  EXPECT_THAT(check({"run.loop", "--ignore", "other", "--ignore", "eval"}),
              ::testing::FieldsAre(0, HasSubstr("Ignored: 1 finding"), ""));
  EXPECT_THAT(run(loopscope({"report", "run.loop", "--ignore", "eval"})).out,
              ::testing::AllOf(HasSubstr("Ignored: 1 finding"), Not(HasSubstr("HEALTHY")),
                               Not(HasSubstr("STALLED"))));
  EXPECT_THAT(check({"run.loop", "--baseline", "run.loop"}),
              ::testing::FieldsAre(0, HasSubstr("As in the baseline: 1 finding"), ""));
  EXPECT_EQ(check({"run.loop", "--ignore", "("}).status, bad_usage);
  EXPECT_EQ(check({"run.loop", "--baseline", "missing.loop"}).status, cannot_trace_or_read);
}

TEST_F(Check, PassesOnlyWhenALoopWasTracedAndTheCommandSucceeded) {
  EXPECT_EQ(check({"--max-stall", "20s", "--", node(), "-e", "setTimeout(() => {}, 50)"}).status, 0);
  EXPECT_EQ(check({"--max-stall", "20s", "--", node(), "-e", "setTimeout(() => process.exit(7), 50)"}).status,
            7);
  EXPECT_EQ(check({"--", "true"}).status, cannot_trace_or_read);
  EXPECT_EQ(check({}).status, bad_usage);
  EXPECT_EQ(check({"--fail-on", "typo", "--", "true"}).status, bad_usage);
}

TEST_F(Check, DiffNamesTheFaultThatCameOrWent) {
  run(loopscope({"record", "-o", "good.loop", "--", node(), "-e", "setTimeout(() => {}, 50)"}));
  run(loopscope({"record", "-o", "bad.loop", "--", node(), "-e", stalls_}));
  EXPECT_THAT(run(loopscope({"diff", "good.loop", "bad.loop"})).out,
              HasSubstr("NEW:    long callback, rebuild"));
  EXPECT_THAT(run(loopscope({"diff", "bad.loop", "good.loop"})).out,
              HasSubstr("GONE:   long callback, rebuild"));
}

}  // namespace
}  // namespace loopscope::testing_support
