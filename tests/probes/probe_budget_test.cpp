#include "probes/capture/probe_budget.hpp"

#include <gtest/gtest.h>

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;

/// What a process does in each 10 ms.
struct Load {
  std::uint64_t iterations = 0;
  std::uint64_t forks = 0;
};

class Budget : public ::testing::Test {
 protected:
  /// Each gives the time until the budget has said so, or nothing if it has not in a minute.
  std::optional<trace::Duration> time_to_exceed(ProbeBudget& budget, Load load) {
    return time_until([&] {
      for (std::uint64_t count = 0; count < load.iterations; ++count) {
        for (const __u16 phase : {PHASE_PREPARE, PHASE_POLL, PHASE_CHECK})
          budget.charge({.kind = RECORD_PHASE, .code = phase});
      }
      budget.charge_forks(0, load.forks);
      return budget.is_exceeded(now_);
    });
  }
  std::optional<trace::Duration> time_to_afford(ProbeBudget& budget, Load load) {
    return time_until([&] {
      budget.charge_forks(0, load.forks);
      return budget.can_afford(now_, load.iterations);
    });
  }

  Instant now_{1h};

 private:
  std::optional<trace::Duration> time_until(const std::function<bool()>& holds) {
    for (const Instant began = now_; now_ - began < 1min; now_ += 10ms) {
      if (holds()) return now_ - began;
    }
    return std::nullopt;
  }
};

TEST_F(Budget, GoesByWhatAHitCostsOnThisHost) {
  ProbeBudget cheap({.emulated_hit = 500ns});
  EXPECT_EQ(time_to_exceed(cheap, {.iterations = 100}), std::nullopt);
  ProbeBudget dear({.emulated_hit = 5us});
  EXPECT_LT(time_to_exceed(dear, {.iterations = 100}).value_or(1h), 1s);
  EXPECT_FALSE(dear.are_forks_to_blame());
  EXPECT_EQ(time_to_afford(dear, {.iterations = 20}), std::nullopt);
  EXPECT_LT(time_to_afford(dear, {.iterations = 10}).value_or(1h), 4s);
}

TEST_F(Budget, CountsForksAndWaitsLongAfterThem) {
  ProbeBudget budget({.emulated_hit = 1us, .fork = 700us});
  EXPECT_LT(time_to_exceed(budget, {.iterations = 1, .forks = 1}).value_or(1h), 1s);
  EXPECT_TRUE(budget.are_forks_to_blame());
  EXPECT_EQ(time_to_afford(budget, {.iterations = 1, .forks = 1}), std::nullopt);
  const trace::Duration wait = time_to_afford(budget, {.iterations = 1}).value_or(1h);
  EXPECT_GT(wait, 25s);
  EXPECT_LT(wait, 35s);
}

}  // namespace
}  // namespace loopscope::probes
