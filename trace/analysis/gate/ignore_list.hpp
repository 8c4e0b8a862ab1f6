#pragma once

#include "trace/analysis/report.hpp"
#include "trace/pattern.hpp"

namespace loopscope::trace {

/// The findings that the user knows of, and has asked to set aside.
class IgnoreList {
 public:
  /// Throws UsageError if it is no regular expression.
  void add(const std::string& pattern) { patterns_.emplace_back(pattern); }
  /// Whether a pattern is found in its kind, its culprit, a frame of the user's on its stack, or what it
  /// waits for.
  bool covers(const Finding& finding) const;
  /// Moves those from the report's findings to its ignored ones.
  void set_aside(Report& report) const;

 private:
  std::vector<Pattern> patterns_;
};

}  // namespace loopscope::trace
