#pragma once

#include <cstdlib>
#include <string>

namespace loopscope::testing_support {

/// The Node that the tests run.
inline std::string node() {
  const char* chosen = std::getenv("LOOPSCOPE_TEST_NODE");
  return chosen != nullptr ? chosen : "node";
}

}  // namespace loopscope::testing_support
