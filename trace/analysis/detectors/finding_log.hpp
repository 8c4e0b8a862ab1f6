#pragma once

#include <vector>

#include "trace/analysis/analysis.hpp"

namespace loopscope::trace {

/// Numbers findings, announces them, and keeps the longest of those that are over.
class FindingLog {
 public:
  static constexpr std::size_t capacity = 1000;
  /// Past this, the shortest findings lose their profiles.
  static constexpr std::size_t max_profile_bytes = std::size_t{16} << 20;

  FindingLog(Analysis::Listener listener, Window window) : listener_(std::move(listener)), window_(window) {}

  /// Returns the id that the finding keeps from now on.
  std::uint64_t begin(Finding finding);
  void revise(const Finding& finding) const;
  void end(Finding finding);
  /// Adds the findings that are over to the unfinished ones that `report` already holds.
  void add_to(Report& report) const;

  bool keeps_past = true;

 private:
  void drop_profile(Finding& finding);

  Analysis::Listener listener_;
  Window window_;
  std::vector<Finding> kept_;  ///< a heap with the shortest on top
  std::size_t profile_bytes_ = 0;
  std::uint64_t last_id_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace loopscope::trace
