#include "probes/ptrace/stand_in.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include "probes/target/procfs.hpp"
#include "tests/support/process.hpp"

namespace loopscope::probes::ptrace {
namespace {

using testing_support::eventually;

/// The test's own thread is the one that is covered.
class StandingIn : public ::testing::Test {
 protected:
  void SetUp() override {
    ::sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
      if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  void TearDown() override {
    ::sched_setaffinity(0, sizeof allowed, &allowed);
    eventually([] { return !thread_of_lowest_priority(); }, [] { return "the stand-in did not end"; });
  }

  static trace::ThreadId self() { return {::getpid(), ::gettid()}; }

  static std::optional<pid_t> thread_of_lowest_priority() {
    for (const pid_t tid : threads_of(::getpid()))
      if (::sched_getscheduler(tid) == SCHED_IDLE) return tid;
    return std::nullopt;
  }

  static void move_to(int cpu) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    ASSERT_EQ(::sched_setaffinity(0, sizeof only, &only), 0);
  }

  static bool is_kept_on(pid_t tid, int cpu) {
    cpu_set_t set;
    return ::sched_getaffinity(tid, sizeof set, &set) == 0 && CPU_COUNT(&set) == 1 && CPU_ISSET(cpu, &set);
  }

  cpu_set_t allowed{};
  std::vector<int> cpus;
};

TEST_F(StandingIn, FollowsTheThreadAndGoesBackToSleepUnasked) {
  StandIn stand_in;
  const trace::ThreadId helper{::getpid(), thread_of_lowest_priority().value()};
  const auto wait_until_asleep = [&] {
    eventually([&] { return sleep_of(helper).has_value(); }, [] { return "the stand-in kept spinning"; });
  };
  for (const int cpu : {cpus.front(), cpus.back()}) {
    wait_until_asleep();
    const trace::Duration before = cpu_times_of(helper).value().running;
    move_to(cpu);
    stand_in.cover(self());
    EXPECT_TRUE(is_kept_on(helper.tid, cpu));
    eventually([&] { return cpu_times_of(helper).value().running > before; },
               [] { return "the stand-in never ran"; });
  }
  wait_until_asleep();
}

TEST_F(StandingIn, KeepsToTheCpusThatLoopscopeWasGiven) {
  move_to(cpus.front());
  StandIn stand_in;
  move_to(cpus.back());
  stand_in.cover(self());
  EXPECT_TRUE(is_kept_on(thread_of_lowest_priority().value(), cpus.front()));
}

}  // namespace
}  // namespace loopscope::probes::ptrace
