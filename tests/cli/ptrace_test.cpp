// Without eBPF. The cases run on this backend too.
#include <csignal>
#include <fstream>
#include <sstream>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::HasSubstr;

class Unprivileged : public TracingTest {
 protected:
  std::unique_ptr<Process> sample(const Process& target) const {
    auto tracer = attach(target, {"--backend", "ptrace"});
    tracer->wait_for_err("forever");
    return tracer;
  }
  /// The libraries that came with it go into the same folder.
  std::string share_node() const {
    const Json files = Json::parse(run({{node(), "-p", R"(
      const prefix = path.resolve(process.execPath, '../..');
      const libraries = process.report.getReport().sharedObjects.filter((file) => file.startsWith(prefix));
      JSON.stringify([...libraries, process.execPath]))"}})
                                       .out);
    for (const Json& file : files) share(file);
    return share(files.back());
  }
  std::unique_ptr<Process> start_stuck() const {
    auto target = start_obedient();
    target->send("starve\n");
    target->wait_for_out("stuck");
    return target;
  }
};

TEST_F(Unprivileged, NobodyGetsTheVerdictOnAChildsWorker) {
  const std::string worker =
      "function pump() { if (performance.now() < 900) process.nextTick(pump); } setTimeout(pump, 50)";
  const Outcome outcome = run(as_nobody(
      {"record", "-o", "run.loop", "--", "sh", "-c", R"(LD_LIBRARY_PATH=. "$0" -e "$1" "$2"; exit 9)",
       share_node(), "new worker_threads.Worker(process.argv[1], {eval: true})", worker}));
  EXPECT_EQ(outcome.status, 9);
  EXPECT_THAT(outcome.err, HasSubstr("use sudo"));
  const Json report = exported_report();
  EXPECT_EQ(report.at("source"), "ptrace");
  const Json finding = findings_of(report).at(0);
  EXPECT_EQ(finding.at("kind"), "nexttick_starvation");
  EXPECT_EQ(finding.at("culprit").at("function"), "pump");
  EXPECT_NE(finding.at("tid"), finding.at("pid"));
}

TEST_F(Unprivileged, StacksAddUpToTheStallHoweverFarApartTheStopsAre) {
  const std::string stall =
      "setTimeout(() => { for (const end = Date.now() + 1000; Date.now() < end;); }, 50)";
  ASSERT_EQ(run(record({"--backend", "ptrace", "--", node(), "-e", stall})).status, 0);
  std::istringstream folded(run(loopscope({"export", "run.loop", "--format", "folded"})).out);
  double sampled_ms = 0;
  for (std::string line; std::getline(folded, line);)
    if (line.starts_with("long_callback;")) sampled_ms += std::stod(line.substr(line.rfind(' '))) / 1000;
  const Json finding = findings_of(exported_report(), "long_callback").at(0);
  EXPECT_GT(sampled_ms, finding.at("time").at("on_cpu_ms").get<double>() / 2);
  EXPECT_LT(sampled_ms, finding.at("duration_ms").get<double>() * 1.5);
}

TEST_F(Unprivileged, ARefusalNamesThePolicy) {
  const auto target = start_stuck();
  const std::string pid = std::to_string(target->pid());
  EXPECT_THAT(run(as_nobody({"inspect", "-p", pid})).err, HasSubstr("it belongs to user 0"));
  Process other(in_folder({"strace", "-e", "trace=none", "-p", pid}));
  other.wait_for_err("attached");
  EXPECT_THAT(run(loopscope({"inspect", "--backend", "ptrace", "--json", "-p", pid})).out,
              HasSubstr("strace is tracing it"));
}

TEST_F(Unprivileged, KillingOrSuspendingTheTracerLeavesTheTargetRunning) {
  const auto target = start_stuck();
  for (int round = 0; round < 5; ++round) {
    const auto tracer = sample(*target);
    for (const int signal : {SIGTSTP, SIGTSTP, SIGTSTP, SIGKILL}) {
      // In the middle of a stop, if one can be caught.
      for (int look = 0; look < 20'000 && state_of(target->pid()) != 't';) ++look;
      tracer->signal(signal);
      wait_for_state(tracer->pid(), signal == SIGKILL ? 'Z' : 'T');
      wait_for_state(target->pid(), 'R');
      tracer->signal(SIGCONT);
    }
  }
}

TEST_F(Unprivileged, CtrlZSuspendsTheTracerWhileNothingReadsItsOutput) {
  const auto target = start_stuck();
  const Descriptor full = full_pipe("full");
  const auto tracer = attach(*target, {"--backend", "ptrace", "--json", "full"});
  tracer->wait_for_err("forever");
  tracer->signal(SIGINT);
  tracer->wait_for_err("STUCK: ");
  tracer->signal(SIGTSTP);
  wait_for_state(tracer->pid(), 'T');
  wait_for_state(target->pid(), 'R');
}

TEST_F(Unprivileged, JobControlReachesTheTargetAsEver) {
  const auto target = start_stuck();
  const auto tracer = sample(*target);
  for (int round = 0; round < 20; ++round) {
    target->signal(SIGTSTP);
    wait_for_state(target->pid(), 'T');
    target->signal(SIGCONT);
    wait_for_state(target->pid(), 'R');
  }
  target->signal(SIGINT);
  EXPECT_EQ(target->wait_for_exit().status, -SIGINT);
  EXPECT_EQ(tracer->wait_for_exit().status, 0);
}

}  // namespace
}  // namespace loopscope::testing_support
