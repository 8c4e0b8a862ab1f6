// inspect and top.
#include <csignal>
#include <set>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Inspect : public TracingTest {
 protected:
  Outcome inspect(const Process& target, const Arguments& more = {}) const {
    Outcome outcome = run(loopscope(Arguments{"inspect", "-p", std::to_string(target.pid())} + more));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }
  Json inspect_json(const Process& target) const { return Json::parse(inspect(target, {"--json"}).out); }
};

TEST_F(Inspect, NamesTheFunctionThatIsStuckInTicks) {
  const auto target = start_obedient();
  target->send("starve\n");
  target->wait_for_out("stuck");
  const Json loop = main_loop(inspect_json(*target));
  EXPECT_EQ(loop.at("stuck"), true);
  EXPECT_EQ(loop.at("phase"), "check");
  EXPECT_EQ(loop.at("finding").at("kind"), "nexttick_starvation");
  EXPECT_EQ(loop.at("finding").at("culprit").at("function"), "forever");
  EXPECT_THAT(inspect(*target).out, HasSubstr("Where forever at"));
}

TEST_F(Inspect, NamesTheFunctionThatSleepsInASyscall) {
  const auto target = start_obedient();
  target->send("block\n");
  target->wait_for_out("blocked");
  const Json finding = main_loop(inspect_json(*target)).at("finding");
  EXPECT_EQ(finding.at("kind"), "blocking_call");
  EXPECT_EQ(finding.at("culprit").at("function"), "block");
  EXPECT_THAT(finding.at("blocked").at("object").get<std::string>(), HasSubstr("sleep 600"));
}

TEST_F(Inspect, NamesThePoolsRunningAndWaitingJobs) {
  const auto target = start_obedient();
  target->send("hog\n");
  target->wait_for_out("hogged");
  const Json pool = inspect_json(*target).at("pools").at(0);
  EXPECT_EQ(pool.at("running"), Json({{"crypto.pbkdf2", 4}}));
  EXPECT_EQ(pool.at("waiting"), Json({{"fs.stat", 1}}));
}

TEST_F(Inspect, TellsAStoppedProcessFromAnIdleOne) {
  const auto target = start_obedient();
  EXPECT_THAT(inspect(*target).out, HasSubstr("NOT STUCK"));
  target->signal(SIGSTOP);
  EXPECT_THAT(inspect(*target).out, ::testing::StartsWith("STOPPED"));
}

TEST_F(Inspect, ListsWhatKeepsAProcessAlive) {
  Process target(in_folder({node(), script("lingering.js")}));
  const std::string port = target.line_after("port ");
  const Json loop = main_loop(inspect_json(target));
  EXPECT_EQ(loop.at("stuck"), false);
  std::map<std::string, std::vector<Json>> kinds;
  for (const Json& keeper : loop.at("kept_alive_by")) kinds[keeper.at("kind")].push_back(keeper);
  const auto description = [&](const char* kind) {
    return kinds[kind].at(0).at("description").get<std::string>();
  };
  EXPECT_THAT(description("tcp"), HasSubstr("127.0.0.1:" + port));
  EXPECT_THAT(description("process"), HasSubstr("(cat)"));
  EXPECT_THAT(script(""), HasSubstr(description("fs_event") + "/"));
  EXPECT_EQ(description("fs_poll"), script("lingering.js"));

  const std::vector<Json>& timers = kinds["timer"];
  ASSERT_EQ(timers.size(), 2U) << loop;
  EXPECT_EQ(timers[0].at("callback").at("function"), "refreshCache");
  EXPECT_EQ(timers[0].at("callback").at("line"), 7);
  EXPECT_EQ(timers[0].at("repeat_ms"), 3'600'000);
  EXPECT_NEAR(timers[0].at("due_in_ms").get<double>(), 3'585'000, 15'000);
  EXPECT_EQ(timers[1].at("callback").at("line"), 11);
  EXPECT_EQ(timers[1].at("repeat_ms"), nullptr);
  EXPECT_THAT(inspect(target).out, HasSubstr("refreshCache at"));
}

TEST_F(Inspect, LeadsFromARequestInFlightToTheUpstreamThatItWaitsFor) {
  Process target(in_folder({node(), script("requests/upstream_wait.js")}));
  const std::string upstream = "127.0.0.1:" + target.line_after("waiting ");
  const Json loop = main_loop(inspect_json(target));
  ASSERT_EQ(loop.at("requests").size(), 1U);
  const Json& request = loop.at("requests").front();
  EXPECT_EQ(request.at("path"), "/orders/7");
  EXPECT_EQ(request.at("request_id"), "r-7");
  // It was sent before the look, which lasts longer than this.
  EXPECT_GT(request.at("age_ms"), 250);
  std::multiset<std::string> directions;
  for (const Json& keeper : loop.at("kept_alive_by")) {
    if (keeper.at("direction").is_null()) continue;
    directions.insert(keeper.at("direction").get<std::string>());
    EXPECT_GT(keeper.at("silent_ms"), 250);
  }
  EXPECT_THAT(directions, ::testing::ElementsAre("inbound", "inbound", "outbound", "outbound"));
  EXPECT_THAT(unwrapped(inspect(target).out),
              ::testing::ContainsRegex(upstream + " .fd [0-9]+., outbound, no reply for "));
  EXPECT_EQ(main_loop(Json::parse(inspect(target, {"--json", "--no-requests"}).out)).at("requests"), nullptr);
}

TEST_F(Inspect, FindsTheOneTimerThatCountsAmongAMillion) {
  Process target(in_folder({node(), "-e", R"(
      for (let count = 0; count < 1e6; count++) setTimeout(() => {}, 600_000).unref();
      setTimeout(function keepsAlive() {}, 3_600_000);
      setTimeout(console.log, 50, 'ready');)"}));
  target.wait_for_out("ready");
  EXPECT_THAT(inspect(target).out, HasSubstr("keepsAlive at"));
}

/// A tmux server of the test's own, with a shell in its one pane.
class Top : public TracingTest {
 protected:
  void TearDown() override { tmux({"kill-server"}); }

  std::string tmux(const Arguments& arguments) const {
    return run(in_folder(Arguments{"tmux", "-u", "-f", "/dev/null", "-S", "socket"} + arguments)).out;
  }
  void start(const Process& target) const {
    // Commands go to the newest session.
    tmux({"new-session", "-d", "-x", "80", "-y", "24", "sh"});
    tmux({"send-keys",
          "stty -g >before; sh -c 'echo $$ >pid; exec " LOOPSCOPE_BINARY " top -i 200ms -p " +
              std::to_string(target.pid()) + "'; stty -g >after; echo over$((1+1))",
          "Enter"});
  }
  std::string wait_for(const std::string& text) const {
    std::string screen;
    eventually(
        [&] {
          return (screen = tmux({"capture-pane", "-p"})).find(text) != std::string::npos;
        },
        [&] { return text + " in:\n" + screen; });
    return screen;
  }
  void expect_terminal_restored() const {
    wait_for("over2");
    EXPECT_EQ(folder_.read("before"), folder_.read("after"));
    EXPECT_EQ(tmux({"display-message", "-p", "#{alternate_on} #{cursor_flag}"}), "0 1\n");
  }
};

TEST_F(Top, ShowsAFindingAndItsStackAtAnySize) {
  const auto target = start_obedient();
  start(*target);
  EXPECT_THAT(wait_for("poll_wait"), HasSubstr("No findings"));
  target->send("starve\n");
  EXPECT_THAT(wait_for("NOW nextTick starvation"), HasSubstr("q quit"));
  wait_for("████");
  tmux({"send-keys", "Enter"});
  EXPECT_THAT(wait_for("Esc back"), HasSubstr("processTicksAndRejections"));
  tmux({"send-keys", "Escape"});
  wait_for("next loop");
  tmux({"resize-window", "-x", "20", "-y", "5"});
  wait_for("q quit   Up/Down pi…");
  tmux({"resize-window", "-x", "120", "-y", "40"});
  EXPECT_THAT(wait_for("next loop"), HasSubstr("obedient.js"));
  tmux({"send-keys", "q"});
  expect_terminal_restored();
}

TEST_F(Top, RestoresTheTerminalAfterASignalOrTheTargetsEnd) {
  for (const int signal : {SIGTERM, SIGQUIT, 0}) {
    SCOPED_TRACE(signal);
    const auto target = start_obedient();
    start(*target);
    wait_for("poll_wait");
    ::kill(signal != 0 ? std::stoi(folder_.read("pid")) : target->pid(), signal != 0 ? signal : SIGKILL);
    expect_terminal_restored();
  }
}

TEST_F(Top, TracesAndEndsWhileItsTerminalIsStopped) {
  const auto target = start_obedient();
  start(*target);
  wait_for("poll_wait");
  tmux({"send-keys", "C-s"});
  // Long enough for top to draw again.
  target->send("stall 500\nturn 2\n");
  target->wait_for_out("turned");
  ::kill(std::stoi(folder_.read("pid")), SIGTERM);
  eventually([&] { return std::filesystem::exists(folder_.path() / "after"); }, [] { return "top to end"; });
  tmux({"send-keys", "C-q"});
  wait_for("over2");
  EXPECT_EQ(folder_.read("before"), folder_.read("after"));
}

TEST_F(Top, PrintsLinesWithoutATerminal) {
  const auto target = start_obedient();
  Process top(loopscope({"top", "-i", "100ms", "-p", std::to_string(target->pid())}));
  top.wait_for_out("busy");
  target->send("starve\n");
  top.wait_for_out("NOW nextTick starvation");
  top.signal(SIGINT);
  const Outcome outcome = top.wait_for_exit();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace loopscope::testing_support
