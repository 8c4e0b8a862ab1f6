// Programs as Debian ships them: on its stripped libuv, or on an epoll loop of their own.
#include <csignal>

#include "tests/support/other_runtimes.hpp"

namespace loopscope::testing_support {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class OtherLoops : public TracingTest {
 protected:
  Json finish(Process& tracer) {
    tracer.signal(SIGINT);
    text_ = tracer.wait_for_exit().err;
    return exported_report();
  }

  Json launch(const Arguments& command) {
    const Outcome outcome = run(record(Arguments{"--detail", "phases", "--"} + command));
    text_ = outcome.err;
    EXPECT_EQ(outcome.status, 0) << text_;
    return exported_report();
  }

  Json expect_one_stall(const Json& report, const std::string& runtime, const std::string& kind,
                        const Json& phase) {
    EXPECT_EQ(main_loop(report).at("runtime"), runtime);
    EXPECT_THAT(report.at("notes").dump(), Not(HasSubstr("not timed")));
    const Json findings = findings_of(report);
    if (findings.size() != 1) throw std::runtime_error("not one finding:\n" + text_);
    EXPECT_EQ(findings[0].at("kind"), kind) << text_;
    EXPECT_EQ(findings[0].at("phase"), phase) << text_;
    return findings[0];
  }

  std::unique_ptr<Process> start_python(const std::string& loop) {
    auto target =
        std::make_unique<Process>(in_folder({debians_python, script("other_loops/obedient.py"), loop}));
    target->wait_for_out("ready");
    return target;
  }

  Json trace_python(const std::string& loop, const std::string& order) {
    const auto target = start_python(loop);
    const auto tracer = attach(*target);
    target->send(order + "\n");
    target->wait_for_out("done");
    return finish(*tracer);
  }

  Json trace_redis(const Arguments& request) {
    Process server(in_folder({"redis-server", "--port", "0", "--unixsocket", "redis.sock", "--save", "",
                              "--enable-debug-command", "yes"}));
    server.wait_for_out("to accept connections");
    const auto tracer = attach(server);
    EXPECT_EQ(run(in_folder(Arguments{"redis-cli", "-s", "redis.sock"} + request)).status, 0);
    return finish(*tracer);
  }

  Json trace_neovim(const std::string& lua) {
    return launch({"nvim", "--headless", "--clean", "-n", "-c",
                   "lua vim.loop.new_timer():start(100, 0, function() " + lua +
                       " vim.defer_fn(function() vim.cmd('qa!') end, 300) end)"});
  }

  std::string text_;
};

TEST_F(OtherLoops, PoolOfSharedLibuvIsTimedAndRead) {
  const Json report = launch({"env", "UV_THREADPOOL_SIZE=1", program("pool_native_backlog_shared")});
  const Json findings = findings_of(report);
  ASSERT_EQ(findings.size(), 1) << text_;
  EXPECT_EQ(findings[0].at("kind"), "pool_saturation");
  EXPECT_EQ(report.at("pools").at(0).at("size"), 1);
  EXPECT_EQ(report.at("pools").at(0).at("work").at("resize_image").at("count"), 4);
}

TEST_F(OtherLoops, LibuvThatCannotBeRecoveredIsSampled) {
  const Arguments strip{"strip", "--wildcard", "--keep-symbol=uv_[!_]*",
                        "-o",    "stripped",   program("own_epoll")};
  ASSERT_EQ(run(in_folder(strip)).status, 0);
  const Json report = launch({"./stripped"});
  const Json findings = findings_of(report);
  EXPECT_THAT(report.at("notes").dump(),
              HasSubstr("not timed, because libuv's phase functions were not found"));
  ASSERT_EQ(findings.size(), 1) << text_;
  EXPECT_EQ(findings[0].at("kind"), "long_callback");
  EXPECT_EQ(findings[0].at("phase"), nullptr);
}

TEST_F(OtherLoops, HealthyUvloopHasNoFinding) {
  const Json report = trace_python("uvloop", "work");
  EXPECT_THAT(findings_of(report), IsEmpty()) << text_;
  EXPECT_GE(main_loop(report).at("iterations"), 40);
}

TEST_F(OtherLoops, NeovimStallsInItsTimer) {
  expect_one_stall(trace_neovim("vim.loop.sleep(400)"), "libuv", "blocking_call", "timers");
}

TEST_F(OtherLoops, IdleNeovimHasNoFinding) {
  const Json report = trace_neovim("");
  EXPECT_THAT(findings_of(report), IsEmpty()) << text_;
  EXPECT_EQ(main_loop(report).at("runtime"), "libuv");
}

TEST_F(OtherLoops, RedisStallsInItsCommand) {
  const Json stall =
      expect_one_stall(trace_redis({"debug", "sleep", "0.4"}), "epoll", "blocking_call", nullptr);
  EXPECT_EQ(stall.at("culprit").at("function"), "debugCommand") << text_;
}

TEST_F(OtherLoops, HealthyRedisHasNoFinding) {
  const Json report = trace_redis({"-r", "40", "-i", "0.01", "ping"});
  EXPECT_THAT(findings_of(report), IsEmpty()) << text_;
  EXPECT_LT(main_loop(report).at("utilization"), 0.5);
}

TEST_F(OtherLoops, AsyncioIsFoundWhenAlreadyStuck) {
  const auto target = start_python("asyncio");
  target->send("hang\n");
  target->wait_for_out("hanging");
  text_ = run(record({"-p", std::to_string(target->pid()), "--duration", "0.6"})).err;
  const Json stall = expect_one_stall(exported_report(), "python", "blocking_call", nullptr);
  EXPECT_EQ(stall.at("culprit").at("function"), "obey");
  EXPECT_GT(stall.at("held_before_ms"), 0);
}

TEST_F(OtherLoops, HealthyAsyncioHasNoFinding) {
  const Json report = trace_python("asyncio", "work");
  EXPECT_THAT(findings_of(report), IsEmpty()) << text_;
  EXPECT_EQ(main_loop(report).at("phases").at("timers").at("total_ms"), nullptr);
  EXPECT_LT(main_loop(report).at("utilization"), 0.5);
  EXPECT_THAT(text_, Not(HasSubstr("tracepoints")));
}

class EpollThatIsNoLoop : public OtherLoops, public ::testing::WithParamInterface<std::string> {};

TEST_P(EpollThatIsNoLoop, HasNoFinding) {
  text_ = run(record({"--", debians_python, script("other_loops/no_loop.py"), GetParam()})).err;
  EXPECT_THAT(text_, Not(HasSubstr("Traceback")));
  EXPECT_THAT(findings_of(exported_report()), IsEmpty()) << text_;
}

INSTANTIATE_TEST_SUITE_P(Uses, EpollThatIsNoLoop,
                         ::testing::Values("once", "in_passing", "in_turns", "inherited", "duplicated"));

}  // namespace
}  // namespace loopscope::testing_support
