// Runs every command of docs/guide.md against its example, and compares the findings with those that it
// shows.
#include <csignal>
#include <fstream>
#include <regex>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

/// A command, and the lines that the guide shows under it.
struct Step {
  std::string command;
  std::string output;
};

std::map<std::string, std::vector<Step>> steps_by_heading() {
  std::ifstream guide(LOOPSCOPE_TESTS_DIR "/../docs/guide.md");
  std::map<std::string, std::vector<Step>> sections;
  bool is_code = false;
  for (std::string heading, line; std::getline(guide, line);) {
    if (line.starts_with("## ")) heading = line.substr(3);
    if (line.starts_with("```")) {
      is_code = !is_code;
    } else if (is_code && line.starts_with("$ ")) {
      sections[heading].push_back({line.substr(2)});
    } else if (is_code) {
      sections.at(heading).back().output += line + '\n';
    }
  }
  return sections;
}

/// Without the figures and their units, which differ from run to run.
std::string gist_of(const std::string& text) {
  return std::regex_replace(unwrapped(text), std::regex(R"([~<>]?\d[\d.,ms]*( (µs|ms|s)\b)?,?)"), "#");
}

class Guide : public TracingTest {
 protected:
  void SetUp() override {
    TracingTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    namespace fs = std::filesystem;
    fs::copy(LOOPSCOPE_TESTS_DIR "/../docs/examples", folder_.path());
    fs::create_directory_symlink(LOOPSCOPE_PACKAGES_DIR "/node_modules", folder_.path() / "node_modules");
    fs::create_directory(folder_.path() / "bin");
    fs::create_symlink(LOOPSCOPE_BINARY, folder_.path() / "bin/loopscope");
    // The test is root already.
    fs::create_symlink("/usr/bin/env", folder_.path() / "bin/sudo");
    if (node().starts_with('/')) fs::create_symlink(node(), folder_.path() / "bin/node");
  }

  void TearDown() override { EXPECT_TRUE(HasFailure() || done_ == steps_.size()) << "a command was not run"; }

  void open_section(const std::string& heading) { steps_ = steps_by_heading().at(heading); }

  void start_shop(const Arguments& flags = {}) {
    shop_.emplace(Command{Arguments{node()} + flags + Arguments{"shop.js"}, {{"PORT", "0"}}, folder_.path()});
    url_ = "http://127.0.0.1:" + shop_->line_after("port ");
  }

  /// `clients` of them each send `rounds` requests. It says "sent" once the first has left.
  Command requests(const std::string& method, const std::string& path, int clients = 1,
                   int rounds = 1) const {
    return {{node(), "-e", R"(
      const [method, url, clients, rounds] = process.argv.slice(1);
      const send = (left) => require('http').request(url, { method }, (reply) => reply.resume().on('end', () => left > 1 && send(left - 1)))
        .end(() => left == rounds && console.log('sent'));
      for (let client = 0; client < clients; client++) send(rounds);)",
             method, url_ + path, std::to_string(clients), std::to_string(rounds)}};
  }

  /// Runs the next command, and `meanwhile` beside it.
  void run_step(int status = 0, const std::function<void(Process&)>& meanwhile = {}) {
    const Step& step = steps_.at(done_++);
    Process process({{"sh", "-c", "exec " + step.command},
                     {{"PATH", (folder_.path() / "bin:").string() + std::getenv("PATH")},
                      {"PID", shop_ ? std::to_string(shop_->pid()) : ""}},
                     folder_.path()});
    if (meanwhile) meanwhile(process);
    const Outcome outcome = process.wait_for_exit();
    EXPECT_EQ(outcome.status, status) << step.command << '\n' << outcome.err;
    const std::string printed =
        std::regex_replace(outcome.out + outcome.err, std::regex(folder_.path().string()), "/srv/shop");
    // The verdict and the names. Lesser rows come and go with the samples.
    const std::regex named(R"((^|\n)([A-Z]{4,}.*|  (Where|For|Fix) .*|    timer .*|.* GET /.*|Wrote .*))");
    for (std::sregex_iterator line(step.output.begin(), step.output.end(), named), end; line != end; ++line)
      EXPECT_THAT(gist_of(printed), ::testing::HasSubstr(gist_of((*line)[2]))) << step.command;
  }

  std::optional<Process> shop_;

 private:
  std::string url_;
  std::vector<Step> steps_;
  std::size_t done_ = 0;
};

TEST(GuideSections, AllHaveATest) {
  using ::testing::Key;
  EXPECT_THAT(steps_by_heading(), ::testing::UnorderedElementsAre(
                                      Key("It hangs"), Key("It is slow under load"), Key("It will not exit"),
                                      Key("It stalls once a night"), Key("Keep it from coming back")));
}

TEST_F(Guide, ItHangs) {
  open_section("It hangs");
  // Now and then V8 inlines the tick into Node's own loop over ticks, which hides its request.
  start_shop({"--no-turbo-inlining"});
  Process client(requests("POST", "/reserve/9999"));
  client.wait_for_out("sent");
  wait_for_state(shop_->pid(), 'R');
  run_step();
}

TEST_F(Guide, ItIsSlowUnderLoad) {
  open_section("It is slow under load");
  const auto record_under_load = [&] {
    start_shop();
    Process load(requests("GET", "/search/prodcut", 8, 1'000'000));
    load.wait_for_out("sent");
    run_step();
  };
  record_under_load();
  run_step();
  folder_.write("shop.js", std::regex_replace(folder_.read("shop.js"), std::regex(R"(products\.map)"),
                                              "products.slice(0, 20).map"));
  record_under_load();
  run_step();
}

TEST_F(Guide, ItWillNotExit) {
  open_section("It will not exit");
  start_shop();
  shop_->signal(SIGTERM);
  run_step();
}

TEST_F(Guide, ItStallsOnceANight) {
  open_section("It stalls once a night");
  start_shop();
  run_step(0, [&](Process& watch) {
    watch.wait_for_err("Tracing process");
    run(requests("POST", "/reports/monday"));
    eventually([&] { return folder_.read("findings.jsonl").find("\"ended\"") != std::string::npos; },
               [&] { return folder_.read("findings.jsonl"); });
    watch.signal(SIGINT);
  });
  run_step();
}

TEST_F(Guide, KeepItFromComingBack) {
  open_section("Keep it from coming back");
  // The stall's length is the machine's, and a baseline allows for only half as much again.
  folder_.write("shop.js",
                std::regex_replace(folder_.read("shop.js"), std::regex("let count = 0;"),
                                   "for (const end = Date.now() + 400; Date.now() < end; ); return 0;"));
  run_step(1);
  run_step();
}

}  // namespace
}  // namespace loopscope::testing_support
