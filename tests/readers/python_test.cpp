// What is read from each Python, against what that Python itself says. It is read from a core.
#include <sys/syscall.h>

#include "probes/process/live/procfs.hpp"
#include "probes/runtimes/python/line_table.hpp"
#include "tests/support/other_runtimes.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* stuck_python = "python/stuck.py";

class StuckPython : public CommandLineTest, public ::testing::WithParamInterface<PythonRun> {
 protected:
  void SetUp() override { require_program(python_of(GetParam().version)); }

  /// Its loop, as a core shows it. `own_stack_` is the stack of the thread that got stuck.
  Json inspect(const std::string& way) {
    Command command = in_folder({python_of(GetParam().version), script(stuck_python), GetParam().loop, way});
    command.environment["EXTENSION"] = program("libpython_extension.so");
    Process target(command);
    own_stack_ = Json::parse(target.line_after("stuck "));
    const auto sleeps_in = [&](long syscall, pid_t tid) {
      const auto sleep = probes::sleep_of({target.pid(), tid});
      return sleep && sleep->syscall == syscall && (syscall != SYS_read || sleep->arguments[0] == 0);
    };
    const auto is_stuck = [&] {
      const std::vector<pid_t> threads = probes::threads_of(target.pid());
      return std::ranges::any_of(threads, [&](pid_t tid) { return sleeps_in(SYS_read, tid); }) &&
             (way != "gil" || sleeps_in(SYS_futex, target.pid()));
    };
    eventually(is_stuck, [] { return "Python to get stuck"; });
    const std::string pid = std::to_string(target.pid());
    EXPECT_EQ(run(in_folder({"gcore", pid})).status, 0);
    text_ = unwrapped(run(loopscope({"inspect", "--core", "core." + pid})).out);
    found_ = Json::parse(run(loopscope({"inspect", "--core", "core." + pid, "--json"})).out);
    return found_.at("loops").at(0);
  }

  /// As Python gives them, with no class before a method's name.
  static Json python_frames_in(const Json& stack, bool is_async) {
    Json frames = Json::array();
    for (const Json& frame : stack) {
      if (frame.at("native") == true || frame.at("async") != is_async || frame.at("file").is_null()) continue;
      const std::string name = frame.at("function");
      frames.push_back({name.substr(name.rfind('.') + 1), frame.at("file"), frame.at("line")});
    }
    return frames;
  }

  static Arguments own_functions_in(const Json& stack) {
    Arguments names;
    for (const Json& frame : stack) {
      if (frame.at("owner") != "runtime") names.push_back(frame.at("function"));
    }
    return names;
  }

  Json own_stack_;
  Json found_;
  std::string text_;
};

TEST_P(StuckPython, HasItsOwnStackWithItsTasksAndItsExecutor) {
  const Json loop = inspect("read");
  EXPECT_EQ(python_frames_in(loop.at("stack"), false), own_stack_);
  EXPECT_THAT(own_functions_in(loop.at("stack")), ElementsAre("Größe.読む", "descend", "get_stuck.<lambda>",
                                                              "call_back", "get_stuck", "handle", "main"));
  EXPECT_EQ(python_frames_in(loop.at("stack"), true).back().at(2), line_marked(stuck_python, "awaits all"));
  EXPECT_EQ(loop.at("busy").at("task"), "stuck");

  // Those of call_later and wait_for, and not the one that is cancelled.
  EXPECT_EQ(loop.at("queues").at("timers"), 2);
  EXPECT_EQ(loop.at("queues").at("tasks"), 8);
  EXPECT_THAT(text_, HasSubstr("5 rows at " + script(stuck_python) + ":" +
                               std::to_string(line_marked(stuck_python, "awaits a row")) +
                               ", in Queue.get (consumer-0, consumer-1,"));
  EXPECT_THAT(text_, HasSubstr("1 running now (stuck)"));
  EXPECT_THAT(text_, HasSubstr("2 of 2 threads busy (2 call_billing); 3 waiting (3 call_billing)"));
}

INSTANTIATE_TEST_SUITE_P(Pythons, StuckPython,
                         ::testing::Values(PythonRun{"debian", "asyncio"}, PythonRun{"debian", "uvloop"},
                                           PythonRun{"3.12", "asyncio"}, PythonRun{"3.13", "asyncio"},
                                           PythonRun{"3.14", "uvloop"}),
                         [](const auto& test) { return test.param.name(); });

class StuckPythonOnce : public StuckPython {};

TEST_P(StuckPythonOnce, ADeepStackKeepsBothEnds) {
  const Json stack = inspect("deep").at("stack");
  EXPECT_EQ(python_frames_in(stack, false).front(), own_stack_.front());
  EXPECT_EQ(python_frames_in(stack, false).back(), own_stack_.back());
  EXPECT_THAT(own_functions_in(stack), Contains("get_stuck"));
}

TEST_P(StuckPythonOnce, AWaitForTheGilHasTheHoldersLine) {
  const Json busy = inspect("gil").at("busy");
  EXPECT_EQ(busy.at("activity"), "gil_wait");
  EXPECT_EQ(busy.at("culprit").at("line"), line_marked(stuck_python, "keeps the GIL"));
  EXPECT_EQ(busy.at("gil_holder").at("name"), "Thread-1");
}

TEST_P(StuckPythonOnce, LineTablesAreReadAsPythonReadsThem) {
  const Json codes = Json::parse(run({{python_of(GetParam().version), script("python/line_tables.py")}}).out);
  ASSERT_GT(codes.size(), 100);
  for (const Json& code : codes) {
    const auto bytes = code.at(0).get<std::vector<std::uint8_t>>();
    const std::string table(bytes.begin(), bytes.end());
    for (std::size_t index = 0; index < code.at(2).size(); ++index) {
      const Json& wanted = code.at(2).at(index);
      const auto [line, column] = probes::python::position_in(table, code.at(1), index);
      ASSERT_TRUE(wanted.at(0).is_null() || wanted.at(0) == line) << wanted << " is not line " << line;
      ASSERT_EQ(column, wanted.at(1).is_null() ? 0 : wanted.at(1).get<std::uint32_t>() + 1);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Pythons, StuckPythonOnce,
                         ::testing::Values(PythonRun{"debian", "asyncio"}, PythonRun{"3.14", "uvloop"}),
                         [](const auto& test) { return test.param.name(); });

}  // namespace
}  // namespace loopscope::testing_support
