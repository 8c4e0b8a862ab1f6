// What a report says of where a stall is: the worker, the column and the line's text.
#include <csignal>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Places : public TracingTest {
 protected:
  /// It hangs on its second line once it has said so.
  static constexpr const char* hanging =
      "function spin() {\n    for (let turn = 0; ; turn++);\n}\nsetTimeout(() => "
      "spin(console.log('held')));\n";

  std::string inspection(const Process& target, const Arguments& arguments = {}) const {
    const Outcome outcome =
        run(loopscope(Arguments{"inspect", "-p", std::to_string(target.pid())} + arguments));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return unwrapped(outcome.out);
  }
};

TEST_F(Places, AWorkerHasItsOwnName) {
  folder_.write("app.js", R"(
    const { Worker } = require('node:worker_threads');
    const wait = 'setInterval(() => {}, 1e6); require("node:worker_threads").parentPort.postMessage(1);';
    const workers = ['', 'short', 'longer than a thread’s name'].map((name) =>
      new Worker(wait + (name === 'short' ? 'setTimeout(() => { for (;;); });' : ''), { eval: true, name }));
    Promise.all(workers.map((each) => require('node:events').once(each, 'message'))).then(() => console.log('held'));)");
  Process target(in_folder({node(), "app.js"}));
  target.wait_for_out("held");
  const Json found = Json::parse(inspection(target, {"--json"}));
  std::vector<Json> names;
  for (const Json& loop : found.at("loops")) names.push_back(loop.at("thread_name"));
  EXPECT_THAT(names, ::testing::ElementsAre(nullptr, nullptr, "short", "longer than a thread’s name"));
  EXPECT_EQ(found.at("findings").at(0).at("thread_name"), "short");
  EXPECT_THAT(inspection(target), ::testing::ContainsRegex("When .* worker loop [0-9]+ \"short\" of pid"));
}

TEST_F(Places, APythonLoopHasItsThreadsName) {
  Process target(in_folder({"/usr/bin/python3", "-c", R"(
import asyncio, threading
async def serve():
    print("held", flush=True)
    await asyncio.Event().wait()
threading.Thread(target=lambda: asyncio.run(serve()), name="feeds").start())"}));
  target.wait_for_out("held");
  EXPECT_THAT(inspection(target), ::testing::ContainsRegex("worker loop [0-9]+ \"feeds\" of pid"));
}

TEST_F(Places, FunctionsOnOneMinifiedLineStayApartWithTheirColumns) {
  // Each of these takes three columns, and seven bytes.
  std::string comment;
  for (int repeat = 0; repeat < 100; ++repeat) comment += "語😀";
  const std::string start = "/*" + comment + "*/const f=[";
  const std::size_t start_columns = start.size() - comment.size() + 300;
  const std::string spin = "t=>{while(Date.now()<t);}";
  folder_.write("app.js",
                start + spin + ',' + spin + "];f.forEach((e,i)=>setTimeout(()=>e(Date.now()+200),30+i*300))");
  const std::string text = unwrapped(run(record({"--source", "--", node(), "app.js"})).err);
  const Json findings = findings_of(exported_report());
  ASSERT_EQ(findings.size(), 2) << text;
  for (std::size_t index = 0; index < 2; ++index) {
    const std::size_t column = findings[index].at("culprit").at("column");
    EXPECT_EQ((column - 1 - start_columns) / (spin.size() + 1), index);
    EXPECT_THAT(text, HasSubstr("/app.js:1:" + std::to_string(column) + " ("));
    EXPECT_THAT(findings[index].at("culprit").at("source"),
                AllOf(::testing::StartsWith("…"), HasSubstr(spin)));
  }
  EXPECT_THAT(text, AllOf(HasSubstr("app.js is minified"), HasSubstr("--sourcemap"),
                          Not(HasSubstr("2 times")), Not(HasSubstr("\\x"))));
}

TEST_F(Places, TheLinesTextIsShownOnlyWhenAskedForAndOnlyFromTheFileThatRuns) {
  const std::string code = "Code app.js:2 | for (let turn = 0; ; turn++);";
  folder_.write("app.js", hanging);
  Process target(in_folder({node(), "app.js"}));
  target.wait_for_out("held");
  EXPECT_THAT(inspection(target, {"--source"}), HasSubstr(code));
  EXPECT_THAT(run(record({"-p", std::to_string(target.pid()), "-d", "300ms"})).err, Not(HasSubstr("turn++")));
  EXPECT_THAT(exported_report().dump(), Not(HasSubstr("turn++")));
  EXPECT_THAT(unwrapped(run(loopscope({"report", "run.loop", "--source"})).out), HasSubstr(code));

  folder_.write("app.js", "// A deploy.\nanother();\n");
  for (const std::string& text :
       {inspection(target, {"--source"}), unwrapped(run(loopscope({"report", "run.loop", "--source"})).out)})
    EXPECT_THAT(text, AllOf(HasSubstr("app.js may have changed since"), Not(HasSubstr("another()"))));
}

TEST_F(Places, AProcessCannotHaveAFileQuotedThatItMayNotRead) {
  folder_.write("secret", "one\npassword\n");
  std::filesystem::permissions(folder_.path() / "secret", std::filesystem::perms::owner_read);
  std::filesystem::permissions(folder_.path(), std::filesystem::perms::others_exec,
                               std::filesystem::perm_options::add);
  Process target(in_folder(
      {node(), "-e",
       "const filename = require('path').resolve('secret'); process.setgid(65534); process.setuid(65534);"
       "require('vm').runInThisContext(process.argv[1], { filename })",
       hanging}));
  target.wait_for_out("held");
  EXPECT_THAT(inspection(target, {"--source"}),
              AllOf(HasSubstr("/secret:2"), HasSubstr("Permission denied"), Not(HasSubstr("password"))));
}

TEST_F(Places, RootIsNeverToldToUseSudo) {
  Process target(in_folder(
      {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "sh", "-c", "echo held; exec cat"}));
  target.wait_for_out("held");
  const std::string pid = std::to_string(target.pid());
  for (const Arguments& arguments :
       {Arguments{"inspect", "-p", pid}, {"inspect", "-p", pid, "--backend", "bpf"}, {"doctor", "-p", pid}}) {
    const Outcome outcome =
        run(under({"setpriv", "--bounding-set=-all", "--inh-caps=-all"}, loopscope(arguments)));
    EXPECT_THAT(outcome.out + outcome.err, AllOf(HasSubstr("SYS_PTRACE"), Not(HasSubstr("sudo"))));
  }
}

}  // namespace
}  // namespace loopscope::testing_support
