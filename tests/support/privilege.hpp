#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace loopscope::testing_support {

/// For a fixture's SetUp: skips the test without root, and fails it in CI.
inline void require_root() {
  if (::geteuid() == 0) return;
  const char* ci = std::getenv("CI");
  if (ci != nullptr && std::string_view(ci) == "true")
    FAIL() << "tracing needs root, and CI may skip nothing";
  GTEST_SKIP() << "tracing needs root: run sudo scripts/test";
}

}  // namespace loopscope::testing_support
