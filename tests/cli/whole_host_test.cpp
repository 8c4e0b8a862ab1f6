// Many processes at once, and what tracing costs those that are not traced.
#include <csignal>
#include <fstream>

#include "tests/support/privilege.hpp"
#include "tests/support/watch_fixture.hpp"

namespace loopscope::testing_support {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;

const auto names_tracepoint = ::testing::ContainsRegex("raw_tracepoint|tracing");
const std::string tax_note = "every syscall on this host";

class WholeHost : public WatchTest {
 protected:
  /// The kinds of its eBPF links.
  static std::string links_of(const Process& tracer) {
    return run({{"sh", "-c", R"(cat /proc/$0/fdinfo/* | grep link_type)", std::to_string(tracer.pid())}}).out;
  }
  /// Whether any of its code has ever been written to, as by a probe.
  static bool has_had_probes(const Process& target) {
    const std::string command =
        R"(awk '/^[0-9a-f]+-/ { code = $2 == "r-xp" && $5 } code && /^Anonymous/ && $2' /proc/$0/smaps)";
    return !run({{"sh", "-c", command, std::to_string(target.pid())}}).out.empty();
  }
};

constexpr const char* plain_epoll_loop =
    "import os, select; poller = select.epoll(); poller.register(os.eventfd(0), select.EPOLLIN); "
    "poller.poll()";

TEST_F(WholeHost, AllFindsEachLoopByItsSymbolsAndNamesItsService) {
  // `watch --all` must see only what this test starts. Of the others, one has no loop, and one a plain epoll
  // loop. The second Python is traced.
  const std::string commands = R"(
    exec 3<&0
    sleep 600 &
    /usr/bin/python3 -c "$3" &
    /usr/bin/python3 -c 'import asyncio; asyncio.run(asyncio.sleep(600))' &
    "$0" watch --all --listen 0 &
    read -r go
    "$1" "$2" --token=secret <&3 &
    wait)";
  Process host(in_folder({"unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", commands,
                          LOOPSCOPE_BINARY, node(), script("obedient.js"), plain_epoll_loop}));
  const std::string url = "http://" + host.error_line_after("http://");
  host.wait_for_err("Watching");
  wait_for(url, R"(loopscope_process_info{process="0",name="python3",)");
  host.send("go\n");
  EXPECT_THAT(wait_for(url, R"(loopscope_process_info{process="1",name="node obedient.js",)"),
              Not(HasSubstr("secret")));
  host.send("title next-server\nstarve\n");
  wait_for(url, R"(loopscope_process_info{process="1",name="next-server",)");
  EXPECT_THAT(
      wait_for(url, R"(loopscope_process_findings_ongoing{process="1",kind="nexttick_starvation"} 1)"),
      HasSubstr("loopscope_processes 2\n"));
}

TEST_F(WholeHost, AProcessThatIsMovedIntoAPodIsLabelledWithIt) {
  const std::string container(64, 'c');
  const std::string uid = "0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0";
  const bool is_unified = fs::exists("/sys/fs/cgroup/cgroup.controllers");
  const fs::path top =
      fs::path(is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu") / folder_.path().filename();
  const fs::path group = top / ("pod" + uid) / container;
  std::error_code refusal;
  if (!fs::create_directories(group, refusal))
    return skip_outside_ci("a cgroup cannot be made: " + refusal.message());
  auto target = start_obedient();
  const auto watcher = watch(*target, {"--listen", "0"});
  std::ofstream(group / "cgroup.procs") << target->pid();
  EXPECT_NO_THROW(wait_for("http://" + watcher->error_line_after("http://"),
                           "container=\"" + container + "\",pod=\"" + uid + "\",pod_uid=\"" + uid));
  target.reset();
  for (const fs::path& each : {group, group.parent_path(), top})
    eventually([&] { return ::rmdir(each.c_str()) == 0 || errno != EBUSY; },
               [] { return "its cgroups to empty"; });
}

TEST_F(WholeHost, AllTakesNoOtherSelection) {
  for (const Arguments& other : {Arguments{"-p", "4194304"}, Arguments{"--match", "^$x"}}) {
    const Command command = loopscope(Arguments{"watch", "--all"} + other);
    EXPECT_EQ(run(under({"unshare", "--pid", "--fork", "--kill-child", "--mount-proc"}, command)).status,
              bad_usage);
  }
}

TEST_F(WholeHost, AmongManyIdleProcessesOneIsSampledUntilItHasWorkOrThereIsRoom) {
  constexpr int probed_while_idle = 16;
  std::vector<std::unique_ptr<Process>> targets;
  Arguments arguments{"watch", "--listen", "0"};
  for (int count = 0; count < probed_while_idle + 2; ++count) {
    targets.push_back(start_obedient());
    arguments = arguments + Arguments{"-p", std::to_string(targets.back()->pid())};
  }
  Process watcher(loopscope(arguments));
  const std::string url = "http://" + watcher.error_line_after("http://");
  watcher.wait_for_err("sampled until they have work");
  wait_for(url, "loopscope_processes 18");
  std::partition(targets.begin(), targets.end(), [](const auto& each) { return !has_had_probes(*each); });
  ASSERT_FALSE(has_had_probes(*targets[1]));
  ASSERT_TRUE(has_had_probes(*targets[2]));
  Process& target = *targets[0];

  target.send("stall 300\n");
  watcher.wait_for_line([&](const std::string& line) {
    const Json finding = Json::parse(line);
    return finding.at("pid") == target.pid() && finding.at("kind") == "blocking_call";
  });
  target.send("serve\n");
  eventually([&] { return has_had_probes(target); }, [&] { return "probes, with:\n" + get(url); });

  EXPECT_FALSE(has_had_probes(*targets[1]));
  targets.resize(2);
  eventually([&] { return has_had_probes(*targets[1]); }, [] { return "probes once there is room"; });
}

TEST_F(WholeHost, TimingALoopTaxesNoOtherProcess) {
  const auto target = start_obedient();
  const auto watcher = watch(*target, {});
  target->send("stall 150\n");
  watcher->wait_for_out("ended");
  EXPECT_THAT(links_of(*watcher), ::testing::AllOf(HasSubstr("link_type"), Not(names_tracepoint)));
  watcher->signal(SIGTERM);
  EXPECT_THAT(watcher->wait_for_exit().err, Not(HasSubstr(tax_note)));
}

TEST_F(WholeHost, APlainEpollLoopTaxesTheHostOnlyWhileItLivesAndThatIsSaid) {
  const std::string mark = folder_.path().filename();
  Process target(in_folder({"/usr/bin/python3", "-c", plain_epoll_loop, mark}));
  Process watcher(loopscope({"watch", "--match", "epoll.* " + mark + "$"}));
  watcher.wait_for_err(tax_note);
  EXPECT_THAT(links_of(watcher), names_tracepoint);
  target.signal(SIGKILL);
  eventually([&] { return links_of(watcher).empty(); },
             [&] { return "no links, but:\n" + links_of(watcher); });
}

TEST_F(WholeHost, AParentThatSpawnsAllTheTimeGetsNoProbes) {
  const auto target = start_obedient();
  target->send("spawn\n");
  target->wait_for_out("spawning");
  const auto watcher = watch(*target, {});
  watcher->wait_for_err("is sampled while it starts children");
  EXPECT_FALSE(has_had_probes(*target));
}

TEST_F(WholeHost, ForksCountTowardTheCostOfProbes) {
  const auto target = start_obedient();
  const auto watcher = watch(*target, {});
  target->send("spawn\n");
  watcher->wait_for_err("began to start children often");
}

}  // namespace
}  // namespace loopscope::testing_support
