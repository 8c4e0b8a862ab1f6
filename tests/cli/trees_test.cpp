// Processes as people really start them: through wrappers, in numbers, and in containers.
#include <csignal>
#include <set>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::HasSubstr;

class Trees : public TracingTest {
 protected:
  void expect_starvation_of(const Arguments& command) {
    const Outcome outcome = run(record(Arguments{"--"} + command));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const Json report = exported_report();
    const Json findings = findings_of(report);
    ASSERT_EQ(findings.size(), 1U) << outcome.err;
    EXPECT_EQ(findings[0].at("culprit").at("function"), "retryUntil");
    EXPECT_EQ(report.at("loops").size(), 1U) << report.at("loops");
  }

  static void starve_and_see_it(Process& target, Process& tracer) {
    target.send("starve\n");
    tracer.wait_for_err("STUCK   nextTick starvation in check");
    tracer.wait_for_err("at obedient.js:");
    tracer.signal(SIGINT);
    EXPECT_EQ(tracer.wait_for_exit().status, 0);
  }

  const std::string starving_ = script("cases/tick_countdown.js");
};

TEST_F(Trees, ShellWrappersThatForkOrExec) {
  expect_starvation_of({"sh", "-c", R"(sh -c '"$0" "$1"; true' "$0" "$1"; true)", node(), starving_});
  expect_starvation_of({"sh", "-c", R"(sleep 0.6; exec "$0" "$1")", node(), starving_});
}

TEST_F(Trees, NpmStartTracesTheServiceAndNotNpm) {
  folder_.write("package.json",
                Json{{"scripts", {{"start", "'" + node() + "' '" + starving_ + "'"}}}}.dump());
  expect_starvation_of({"npm", "--no-update-notifier", "--offline", "start"});
}

TEST_F(Trees, SeveralPidsAndTheirChildrenOldAndNew) {
  const auto first = start_obedient();
  const auto second = start_obedient();
  first->send("fork\n");
  first->wait_for_out("stuck");
  const auto tracer = attach(*first, {"-p", std::to_string(second->pid())});
  second->send("fork\n");
  second->wait_for_out("stuck");
  for (Process* parent : {first.get(), second.get()})
    tracer->wait_for_err("in check, pid " + parent->line_after("forked "));
  tracer->signal(SIGINT);
  tracer->wait_for_exit();
  const Json report = exported_report();
  EXPECT_EQ(report.at("loops").size(), 4U);
  std::set<int> starved;
  for (const Json& finding : report.at("findings")) {
    if (finding.at("ongoing")) starved.insert(finding.at("pid").get<int>());
  }
  EXPECT_EQ(starved.size(), 2U) << report.at("findings");
  EXPECT_FALSE(starved.contains(first->pid()) || starved.contains(second->pid()));
}

TEST_F(Trees, SixtyFourWorkersAndThirtyTwoChildren) {
  const Outcome outcome = run(record({"--stall", "400ms", "--", node(), script("crowd.js"), "64", "32"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json report = exported_report();
  EXPECT_EQ(report.at("loops").size(), 97U);
  std::set<int> blamed;
  for (const Json& finding : report.at("findings")) {
    // Workers that end together also wait for each other inside Node, which gives findings with no culprit.
    const Json& culprit = finding.at("culprit");
    if (finding.at("kind") == "blocking_call" && !culprit.is_null() && culprit.at("function") == "block")
      blamed.insert(finding.at("tid").get<int>());
  }
  EXPECT_EQ(blamed.size(), 96U) << outcome.err;
}

TEST_F(Trees, FromTheHostIntoAContainerWhoseBinaryIsReplaced) {
  const std::filesystem::path original = run({{node(), "-e", "process.stdout.write(process.execPath)"}}).out;
  // A shared build looks for its libraries beside the folder that it is in.
  std::filesystem::create_directory_symlink(original.parent_path() / "../lib", folder_.path() / "lib");
  Process target(
      in_folder({"unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c",
                 R"(mkdir app && mount -t tmpfs none app && cp "$0" app/server && exec app/server "$1")",
                 original, script("obedient.js")}));
  target.wait_for_out("ready");
  const std::string binary = "/proc/" + std::to_string(target.pid()) + "/cwd/app/server";
  ASSERT_TRUE(std::filesystem::remove(binary));
  std::filesystem::copy_file(program("print_identity"), binary);
  starve_and_see_it(target, *attach(target));
  EXPECT_EQ(exported_report().at("processes").at(0).at("detail"), "phases");
}

TEST_F(Trees, AsASidecarInsideAPidNamespace) {
  Command command = record({"--", node(), starving_});
  command.arguments = Arguments{"unshare", "--pid", "--fork", "--mount-proc"} + command.arguments;
  const Outcome outcome = run(command);
  const Json report = exported_report();
  EXPECT_LT(main_loop(report).at("pid"), 10);
  EXPECT_EQ(main_loop(report).at("estimated"), false);
  EXPECT_THAT(outcome.err, HasSubstr("Where retryUntil"));
}

TEST_F(Trees, AnotherUsersProcessWithTheDocumentedCapabilitiesAlone) {
  const auto target = start_obedient();
  const std::string capabilities = "+bpf,+perfmon,+sys_ptrace,+dac_read_search";
  Process tracer(as_nobody({"record", "-o", "run.loop", "-p", std::to_string(target->pid())},
                           {"--inh-caps", capabilities, "--ambient-caps", capabilities}));
  tracer.wait_for_err("Tracing");
  starve_and_see_it(*target, tracer);
  EXPECT_EQ(main_loop(exported_report()).at("estimated"), false);
}

// In a PID namespace of its own, so that it reads no process but the test's.
TEST_F(Trees, PsListsOnlyWhatHasALoop) {
  const Outcome outcome = run(
      in_folder({"unshare", "--pid", "--fork", "--mount-proc", "sh", "-c",
                 R"(mkfifo out; sleep 60 | "$0" "$1" >out & read -r ready <out; "$2" ps >&2; "$2" ps --json)",
                 node(), script("obedient.js"), LOOPSCOPE_BINARY}));
  const Json listed = Json::parse(outcome.out);
  ASSERT_EQ(listed.size(), 1U) << listed;
  EXPECT_EQ(listed[0].at("runtime"), "node");
  EXPECT_EQ("v" + listed[0].at("version").get<std::string>() + "\n", run(in_folder({node(), "-v"})).out);
  const std::string command = listed[0].at("command");
  EXPECT_THAT(command, HasSubstr("obedient.js"));
  // The table cuts a long command short.
  EXPECT_THAT(outcome.err, HasSubstr(command.substr(0, 100)));
}

TEST_F(Trees, DoctorPassesOrGivesTheFix) {
  const auto target = start_obedient();
  const Arguments doctor{"doctor", "-p", std::to_string(target->pid())};
  const Outcome as_root = run(loopscope(doctor));
  EXPECT_EQ(as_root.status, 0) << as_root.out;
  EXPECT_THAT(as_root.out, HasSubstr("ok     JavaScript"));
  const Outcome unprivileged = run(as_nobody(doctor));
  EXPECT_EQ(unprivileged.status, cannot_trace_or_read);
  for (const char* text : {"FAILED privilege", "FAILED process", "sudo"})
    EXPECT_THAT(unprivileged.out, HasSubstr(text));
}

}  // namespace
}  // namespace loopscope::testing_support
