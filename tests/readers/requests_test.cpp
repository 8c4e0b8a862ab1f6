#include "tests/support/request_scenes.hpp"

namespace loopscope::testing_support {
namespace {

using RequestScenes = CommandLineTest;

TEST_F(RequestScenes, AreNamedOrLeftUnnamedWithTheAsyncFramesOfAnError) {
  expect_scenes_hold(in_folder({node(), script("requests/plain_scenes.js")}));
}

TEST_F(RequestScenes, AreTheSameInBaselineCode) {
  expect_scenes_hold(in_folder({node(), "--always-sparkplug", script("requests/plain_scenes.js")}));
}

}  // namespace
}  // namespace loopscope::testing_support
