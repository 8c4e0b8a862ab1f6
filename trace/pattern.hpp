#pragma once

#include <regex.h>

#include <memory>
#include <string>

namespace loopscope::trace {

/// An extended regular expression, as `grep -E` takes it.
class Pattern {
 public:
  /// Throws UsageError if it is none.
  explicit Pattern(const std::string& expression);
  bool is_found_in(const std::string& text) const;

 private:
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace loopscope::trace
