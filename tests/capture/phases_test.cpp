// A callback planted in one phase shows in that phase and in no other.
#include <array>

#include "tests/capture/replay_fixture.hpp"

namespace loopscope::testing_support {
namespace {

constexpr std::array callback_phases{"timers", "pending", "idle", "prepare", "poll", "check", "close"};

class PlantedCallback : public ReplayTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void expect_only_in_its_phase(const std::string& name, const std::string& source, const Arguments& target) {
    constexpr double planted_ms = 50;
    constexpr double noise_ms = 35;
    const RunResult result =
        result_of({name + '.' + GetParam(), script(source),
                   Arguments{"--detail", "phases", "--"} + target + Arguments{GetParam()}});
    const Json phases = main_loop(result.report).at("phases");
    for (const std::string phase : callback_phases) {
      const double total_ms = phases.at(phase).at("total_ms");
      if (phase == GetParam()) {
        EXPECT_GE(total_ms, planted_ms);
        EXPECT_LT(total_ms, 2 * planted_ms);
      } else {
        EXPECT_LT(total_ms, noise_ms) << phase;
      }
    }
  }
};

using PlantedInC = PlantedCallback;
using PlantedInJavaScript = PlantedCallback;

TEST_P(PlantedInC, ShowsOnlyInItsPhase) {
  expect_only_in_its_phase("plant_in_c", "plant_in_phase.c", {program("plant_in_phase")});
}

TEST_P(PlantedInC, ShowsOnlyInItsPhaseWhenLibuvIsStripped) {
  expect_only_in_its_phase("plant_in_stripped", "plant_in_phase.c", {program("plant_in_phase_shared")});
}

TEST_P(PlantedInJavaScript, ShowsOnlyInItsPhase) {
  expect_only_in_its_phase("plant_in_javascript", "plant_in_phase.js", {node(), script("plant_in_phase.js")});
}

INSTANTIATE_TEST_SUITE_P(Phases, PlantedInC,
                         ::testing::ValuesIn(Arguments(callback_phases.begin(), callback_phases.end())));
INSTANTIATE_TEST_SUITE_P(Phases, PlantedInJavaScript,
                         ::testing::Values("timers", "pending", "poll", "check", "close"));

}  // namespace
}  // namespace loopscope::testing_support
