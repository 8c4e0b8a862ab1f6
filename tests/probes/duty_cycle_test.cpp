#include "probes/process/duty_cycle.hpp"

#include <gtest/gtest.h>

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;

constexpr Instant first_run{1h};

TEST(DutyCycle, RestsInProportionToASteadyCost) {
  DutyCycle pace({.per_cost = 50});
  pace.charge(first_run - 1s, 4ms);
  pace.charge(first_run, 4ms);
  EXPECT_FALSE(pace.is_due(first_run + 199ms));
  EXPECT_TRUE(pace.is_due(first_run + 200ms));
  pace.end_rest();
  EXPECT_TRUE(pace.is_due(first_run));
}

TEST(DutyCycle, OneCostlyRunDoesNotLengthenTheRest) {
  DutyCycle pace({.per_cost = 50});
  pace.charge(first_run - 1s, 100us);
  pace.charge(first_run, 8ms);
  EXPECT_TRUE(pace.is_due(first_run + 5ms));
}

TEST(DutyCycle, KeepsTheRestWithinItsBounds) {
  DutyCycle pace({.per_cost = 50, .least = 250ms, .most = 2s});
  pace.charge(first_run, 1s);
  EXPECT_FALSE(pace.is_due(first_run + 249ms));
  pace.charge(first_run, 1s);
  EXPECT_TRUE(pace.is_due(first_run + 2s));
}

TEST(DutyCycle, ChargesARunOnlyForItsTimeOnTheCpu) {
  struct Preempted : TimeSource {
    Instant now() const override { return first_run + 50 * ran; }
    trace::Duration own_cpu_time() const override { return ran; }
    trace::Duration ran{};
  } time;
  DutyCycle pace({.per_cost = 1000});
  for (int turn = 0; turn < 2; ++turn) {
    const DutyCycle::Run run(pace, first_run, time);
    time.ran += 1ms;
  }
  EXPECT_FALSE(pace.is_due(first_run + 999ms));
  EXPECT_TRUE(pace.is_due(first_run + 1s));
}

}  // namespace
}  // namespace loopscope::probes
