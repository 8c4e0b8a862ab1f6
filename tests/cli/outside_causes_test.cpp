// What happens to a process from outside its loop: its death, a pause, and its children.
#include <csignal>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::HasSubstr;

class Outside : public TracingTest {
 protected:
  Outcome record_script(const std::string& code, const Arguments& flags = {}) const {
    // A process that aborts must leave no core behind.
    return run(record(Arguments{"--", "prlimit", "--core=0", node()} + flags + Arguments{"-e", code}));
  }
};

TEST_F(Outside, AProcessThatRunsOutOfHeapHasDiedOfThat) {
  const Outcome outcome =
      record_script("const all = []; setTimeout(() => { for (;;) all.push({ at: [all.length] }); }, 200)",
                    {"--max-old-space-size=100"});
  EXPECT_THAT(outcome.err, ::testing::AllOf(HasSubstr("DIED: "), ::testing::Not(HasSubstr("STUCK: "))));
  const Json report = exported_report();
  EXPECT_EQ(report.at("processes").at(0).at("death"), "out of heap");
  EXPECT_EQ(report.at("findings").back().at("death"), "out of heap");
}

TEST_F(Outside, AProcessThatIsKilledInAStallHasDiedOfItsSignal) {
  const auto target = start_obedient();
  const auto tracer = attach(*target);
  target->send("starve\n");
  tracer->wait_for_err("STUCK");
  target->signal(SIGKILL);
  EXPECT_THAT(tracer->wait_for_exit().err, HasSubstr("then SIGKILL"));
}

TEST_F(Outside, AProcessThatFinishesInALongCallbackIsNotStuck) {
  record_script(
      "setTimeout(() => { for (const end = Date.now() + 300; Date.now() < end;); process.exit(2); }, 200)");
  const Json report = exported_report();
  EXPECT_EQ(report.at("processes").at(0).at("exit_status"), 2);
  EXPECT_EQ(report.at("findings").back().at("ongoing"), false);
}

TEST_F(Outside, ADebuggerIsNamedAsWhatPausedTheProcess) {
  const auto target = start_obedient();
  const auto tracer = attach(*target);
  Process debugger(in_folder({"gdb", "-nx", "-q", "--readnever", "-p", std::to_string(target->pid())}));
  tracer->wait_for_err("PAUSED");
  debugger.wait_for_exit();
  target->wait_for_exit();
  tracer->wait_for_exit();
  EXPECT_EQ(exported_report().at("findings").at(0).at("paused_by"), "a debugger");
}

TEST_F(Outside, EachWorkerWaitsForItsOwnChild) {
  record_script(R"js(
    for (const seconds of [0.5, 0.6]) {
      const code = `setTimeout(() => require('child_process').execSync('sleep ${seconds}'), 100)`;
      new (require('worker_threads').Worker)(code, { eval: true });
    })js");
  std::vector<std::string> children;
  for (const Json& finding : findings_of(exported_report()))
    children.push_back(finding.at("blocked").at("object"));
  EXPECT_THAT(children, ::testing::UnorderedElementsAre(HasSubstr("sleep 0.5"), HasSubstr("sleep 0.6")));
}

}  // namespace
}  // namespace loopscope::testing_support
