#include "trace/pattern.hpp"

#include <fmt/core.h>

#include <array>

#include "trace/error.hpp"

namespace loopscope::trace {

Pattern::Pattern(const std::string& expression) {
  if (expression.empty()) throw UsageError("the pattern is empty. To match everything, use '.'");
  auto compiled = std::make_unique<regex_t>();
  if (const int problem = ::regcomp(compiled.get(), expression.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> reason{};
    ::regerror(problem, compiled.get(), reason.data(), reason.size());
    throw UsageError(fmt::format("'{}' is no regular expression: {}.", expression, reason.data()));
  }
  compiled_.reset(compiled.release(), [](regex_t* each) { ::regfree(std::unique_ptr<regex_t>(each).get()); });
}

bool Pattern::is_found_in(const std::string& text) const {
  return ::regexec(compiled_.get(), text.c_str(), 0, nullptr, 0) == 0;
}

}  // namespace loopscope::trace
