// The opening comment of a case. tests/targets/cases/README.md gives its syntax.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {

struct CaseFile {
  std::string finding;
  Arguments allowed;  ///< kinds of finding that may come or not
  std::string needs;  ///< a JavaScript expression
  Arguments details{"phases"};
  Arguments record_arguments;
  Arguments command;
  std::map<std::string, std::string> environment;
  std::vector<std::string> expectations;
  std::vector<std::string> timed_expectations;
};

/// Throws on a line that it does not know, so that a typo cannot turn a check off.
CaseFile read_case(const std::filesystem::path& path);

::testing::AssertionResult holds(const std::string& expectation, const Json& facts);

}  // namespace loopscope::testing_support
