// loopscope and its target in different time and cgroup namespaces.
#include <fstream>

#include "tests/support/fixture.hpp"
#include "tests/support/privilege.hpp"

namespace loopscope::testing_support {
namespace {

namespace fs = std::filesystem;

struct Clocks {
  Arguments tracer;
  Arguments target;
};

const Arguments far_ahead{"unshare", "--time", "--monotonic", "100000", "--boottime", "100000"};
const Arguments behind{"unshare", "--time", "--monotonic", "-5"};

class TimeNamespaces : public TracingTest, public ::testing::WithParamInterface<Clocks> {
 protected:
  /// A process enters a new time namespace only as a child, on some kernels.
  Command apart(const Arguments& unshare, const Command& command) const {
    return unshare.empty() ? command : under(unshare + Arguments{"--fork"}, command);
  }
  Json record_for_a_moment(const Process& target, const std::string& detail) const {
    run(apart(GetParam().tracer,
              record({"-d", "0.5s", "--detail", detail, "-p", std::to_string(target.pid())})));
    return exported_report();
  }
};

TEST_P(TimeNamespaces, AnIdleProcessIsIdleAndItsTimersAreNotDue) {
  Process target(apart(GetParam().target, in_folder({node(), script("lingering.js")})));
  target.wait_for_out("port");
  const Command inspect = loopscope({"inspect", "--json", "-p", std::to_string(target.pid())});
  const Json loop = main_loop(Json::parse(run(apart(GetParam().tracer, inspect)).out));
  EXPECT_EQ(loop.at("stuck"), false);
  EXPECT_LT(loop.at("utilization"), 0.5);
  const Json& keepers = loop.at("kept_alive_by");
  const auto hourly =
      std::ranges::find_if(keepers, [](const Json& each) { return each.at("repeat_ms") == 3'600'000; });
  ASSERT_NE(hourly, keepers.end());
  EXPECT_NEAR(hourly->at("due_in_ms").get<double>(), 3'585'000, 15'000);
}

TEST_P(TimeNamespaces, AStallHasItsLengthAndATimerItsDelay) {
  Process target(apart(GetParam().target, in_folder({node(), script("stalling.js"), "main"})));
  target.wait_for_out("ready");
  for (const char* detail : {"sample", "phases"}) {
    const Json findings = record_for_a_moment(target, detail).at("findings");
    ASSERT_FALSE(findings.empty()) << detail;
    for (const Json& finding : findings) EXPECT_LT(finding.at("held_before_ms"), 4000) << finding;
  }
  const Json delays = main_loop(exported_report()).at("timer_delay");
  EXPECT_GT(delays.at("max_ms"), 0);
  EXPECT_LT(delays.at("max_ms"), 4000);
}

INSTANTIATE_TEST_SUITE_P(Either, TimeNamespaces,
                         ::testing::Values(Clocks{far_ahead, {}}, Clocks{behind, far_ahead}),
                         [](const auto& each) { return each.index == 0 ? "Tracer" : "Both"; });

/// Two cgroups of the test's own, each with a CPU quota.
class CgroupNamespaces : public TracingTest {
 protected:
  void SetUp() override {
    TracingTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    for (const auto& [group, quota] : {std::pair{sidecar_, "90000"}, {service_, "20000"}}) {
      std::error_code refused;
      if (!fs::create_directory(group, refused) ||
          !(std::ofstream(group / quota_file_) << quota << std::flush)) {
        return skip_outside_ci("a cgroup with a CPU quota cannot be made here");
      }
    }
  }
  void TearDown() override {
    for (const fs::path& group : {sidecar_, service_}) {
      eventually([&] { return ::rmdir(group.c_str()) == 0 || errno != EBUSY; },
                 [] { return "its cgroups to empty"; });
    }
  }

  /// As in a container: the group is the root of the command's cgroup namespace, and of its mount.
  Command contained_in(const fs::path& group, const Command& command) const {
    return under({"sh", "-c", R"(echo $$ >"$0/cgroup.procs" && exec unshare --cgroup "$@")", group},
                 with_private_mounts("mount --bind " + group.string() + " " + mount_.string(), command));
  }

  bool is_unified_ = fs::exists("/sys/fs/cgroup/cgroup.controllers");
  fs::path mount_ = is_unified_ ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
  std::string quota_file_ = is_unified_ ? "cpu.max" : "cpu.cfs_quota_us";
  fs::path sidecar_ = mount_ / ("loopscope-sidecar-" + std::to_string(::getpid()));
  fs::path service_ = mount_ / ("loopscope-service-" + std::to_string(::getpid()));
};

TEST_F(CgroupNamespaces, ASidecarBlamesTheTargetsQuotaAndNotItsOwn) {
  Process target(contained_in(service_, in_folder({node(), script("stuck.js"), "worker"})));
  target.wait_for_out("stuck");
  run(contained_in(sidecar_, record({"-d", "1s", "-p", std::to_string(target.pid())})));
  const Json finding = exported_report().at("findings").back();
  EXPECT_EQ(finding.at("kind"), "cpu_starved");
  EXPECT_EQ(finding.at("cpu_quota"), "20 ms of every 100 ms, in cgroup /../" + service_.filename().string());
}

}  // namespace
}  // namespace loopscope::testing_support
