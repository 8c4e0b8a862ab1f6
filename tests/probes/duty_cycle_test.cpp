#include "probes/process/duty_cycle.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;

constexpr DutyCycle::Instant first_look{1h};

TEST(DutyCycle, RestsInProportionToASteadyCost) {
  DutyCycle pace({.per_cost = 50});
  pace.charge(first_look - 1s, 4ms);
  pace.charge(first_look, 4ms);
  EXPECT_FALSE(pace.is_due(first_look + 199ms));
  EXPECT_TRUE(pace.is_due(first_look + 200ms));
  pace.end_rest();
  EXPECT_TRUE(pace.is_due(first_look));
}

TEST(DutyCycle, OneDearLookDoesNotLengthenTheRest) {
  DutyCycle pace({.per_cost = 50});
  pace.charge(first_look - 1s, 100us);
  pace.charge(first_look, 8ms);
  EXPECT_TRUE(pace.is_due(first_look + 5ms));
}

TEST(DutyCycle, KeepsTheRestWithinItsBounds) {
  DutyCycle pace({.per_cost = 50, .least = 250ms, .most = 2s});
  pace.charge(first_look, 1s);
  EXPECT_FALSE(pace.is_due(first_look + 249ms));
  pace.charge(first_look, 1s);
  EXPECT_TRUE(pace.is_due(first_look + 2s));
}

TEST(DutyCycle, ChargesALookOnlyForItsTimeOnTheCpu) {
  constexpr int per_cost = 1000;
  constexpr auto off_the_cpu = 50ms;
  DutyCycle pace({.per_cost = per_cost});
  for (int turn = 0; turn < 2; ++turn) {
    const DutyCycle::Run look(pace, first_look);
    std::this_thread::sleep_for(off_the_cpu);
  }
  EXPECT_FALSE(pace.is_due(first_look));
  EXPECT_TRUE(pace.is_due(first_look + off_the_cpu * per_cost / 2));
}

}  // namespace
}  // namespace loopscope::probes
