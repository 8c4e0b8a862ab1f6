#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace loopscope::testing_support {

/// For a fixture's SetUp: skips the test, and fails it in CI.
inline void skip_outside_ci(std::string_view reason) {
  const char* ci = std::getenv("CI");
  if (ci != nullptr && std::string_view(ci) == "true") FAIL() << reason << ", and CI may skip nothing";
  GTEST_SKIP() << reason;
}

inline void require_root() {
  if (::geteuid() != 0) skip_outside_ci("tracing needs root: run sudo scripts/test");
}

}  // namespace loopscope::testing_support
