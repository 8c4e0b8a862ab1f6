// A callback planted in one phase shows in that phase and in no other.
#include <array>

#include "tests/cli/fixture.hpp"

namespace loopscope::testing_support {
namespace {

constexpr std::array callback_phases{"timers", "pending", "idle", "prepare", "poll", "check", "close"};

class PlantedCallback : public TracingTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void expect_only_in_its_phase(const Arguments& target) {
    constexpr double planted_ms = 50;
    constexpr double noise_ms = 35;
    const Outcome outcome =
        run(record(Arguments{"--detail", "phases", "--"} + target + Arguments{GetParam()}));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const Json phases = main_loop(exported_report()).at("phases");
    for (const std::string phase : callback_phases) {
      const double total_ms = phases.at(phase).at("total_ms");
      if (phase == GetParam()) {
        EXPECT_GE(total_ms, planted_ms) << outcome.err;
        EXPECT_LT(total_ms, 2 * planted_ms) << outcome.err;
      } else {
        EXPECT_LT(total_ms, noise_ms) << phase << '\n' << outcome.err;
      }
    }
  }
};

using PlantedInC = PlantedCallback;
using PlantedInJavaScript = PlantedCallback;

TEST_P(PlantedInC, ShowsOnlyInItsPhase) { expect_only_in_its_phase({program("plant_in_phase")}); }

TEST_P(PlantedInC, ShowsOnlyInItsPhaseWhenLibuvIsStripped) {
  expect_only_in_its_phase({program("plant_in_phase_shared")});
}

TEST_P(PlantedInJavaScript, ShowsOnlyInItsPhase) {
  expect_only_in_its_phase({node(), script("plant_in_phase.js")});
}

INSTANTIATE_TEST_SUITE_P(Phases, PlantedInC,
                         ::testing::ValuesIn(Arguments(callback_phases.begin(), callback_phases.end())));
INSTANTIATE_TEST_SUITE_P(Phases, PlantedInJavaScript,
                         ::testing::Values("timers", "pending", "poll", "check", "close"));

}  // namespace
}  // namespace loopscope::testing_support
