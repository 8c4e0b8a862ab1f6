#include "probes/ptrace/steal_gauge.hpp"

#include <gtest/gtest.h>

#include <sstream>

namespace loopscope::probes::ptrace {
namespace {

using namespace std::chrono_literals;

TEST(CpuUse, CountsOnlyTheGivenCpus) {
  // CPU 1 is offline, so it has no line.
  std::istringstream stat(
      "cpu  3 6 9 7000 70 18 21 700 0 0\n"
      "cpu0 1 2 3 1000 10 6 7 100 0 0\n"
      "cpu2 1 2 3 2000 20 6 7 200 0 0\n"
      "cpu10 1 2 3 4000 40 6 7 400 0 0\n"
      "intr 0 1 2 3 4 5 6 7 8 9\n");
  cpu_set_t cpus{};
  for (const int cpu : {0, 1, 10}) CPU_SET(cpu, &cpus);
  const CpuUse use = use_of(cpus, stat);
  EXPECT_EQ(use.worked, 380ms);
  EXPECT_EQ(use.idle, 50500ms);
  EXPECT_EQ(use.stolen, 5s);
}

TEST(CpuUse, IsReadFromThisMachine) { EXPECT_GT(use_of_own_cpus().idle, 0s); }

class Gauging : public ::testing::Test {
 protected:
  bool wanted_after_100ms(trace::Duration idle, trace::Duration stolen) {
    EXPECT_FALSE(gauge.is_due(now + 99ms));
    now += 100ms;
    EXPECT_TRUE(gauge.is_due(now));
    use = {use.worked + (two_cpus - idle - stolen), use.idle + idle, use.stolen + stolen};
    gauge.note(now, use);
    return gauge.wants_stand_in();
  }

  static constexpr trace::Duration two_cpus = 200ms;
  Instant now{1h};
  CpuUse use{.idle = 30min, .stolen = 10min};
  StealGauge gauge{now, use};
};

TEST_F(Gauging, AQuietHostNeedsNoStandInWhateverItsPast) {
  EXPECT_FALSE(gauge.wants_stand_in());
  EXPECT_FALSE(wanted_after_100ms(90ms, 0ms));
}

TEST_F(Gauging, OneIsWantedForASecondAfterAnySteal) {
  EXPECT_TRUE(wanted_after_100ms(80ms, 10ms));
  for (int reading = 1; reading < 10; ++reading) EXPECT_TRUE(wanted_after_100ms(90ms, 0ms));
  EXPECT_FALSE(wanted_after_100ms(90ms, 0ms));
}

TEST_F(Gauging, NoneIsWantedWhileTheHostTakesOverAThird) {
  for (int reading = 0; reading < 30; ++reading) EXPECT_TRUE(wanted_after_100ms(100ms, 30ms));
  EXPECT_TRUE(wanted_after_100ms(100ms, 50ms)) << "one burst is not enough";
  for (int reading = 0; reading < 5; ++reading) wanted_after_100ms(100ms, 50ms);
  EXPECT_FALSE(gauge.wants_stand_in());
  for (int reading = 0; reading < 5; ++reading) wanted_after_100ms(100ms, 10ms);
  EXPECT_TRUE(gauge.wants_stand_in());
}

TEST_F(Gauging, NoneIsWantedWithoutACpuToSpare) {
  EXPECT_TRUE(wanted_after_100ms(70ms, 20ms));
  EXPECT_FALSE(wanted_after_100ms(10ms, 20ms));
}

TEST_F(Gauging, StopsAreSpacedByTheShareStolenFromTheFirstReading) {
  EXPECT_EQ(gauge.least_time_between_stops(), 0ms);
  wanted_after_100ms(100ms, 10ms);
  EXPECT_EQ(gauge.least_time_between_stops(), 10ms);
  wanted_after_100ms(100ms, 30ms);
  EXPECT_EQ(gauge.least_time_between_stops(), 20ms);
}

TEST_F(Gauging, StopsGoOnHoweverBusyTheHostAndSpeedUpAfterwards) {
  for (int reading = 0; reading < 30; ++reading) wanted_after_100ms(100ms, 90ms);
  EXPECT_EQ(gauge.least_time_between_stops(), 25ms);
  for (int reading = 0; reading < 30; ++reading) wanted_after_100ms(100ms, 0ms);
  EXPECT_LT(gauge.least_time_between_stops(), 5ms);
}

}  // namespace
}  // namespace loopscope::probes::ptrace
