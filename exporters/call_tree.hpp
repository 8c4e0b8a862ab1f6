#pragma once

#include <map>
#include <span>
#include <vector>

#include "trace/analysis/profile/profile.hpp"

namespace loopscope::exporters {

/// Regroups the calls of a profile that keeps lines into a tree of functions, under roots of any choice.
class CallTree {
 public:
  explicit CallTree(const trace::Profile& by_line) : by_line_(by_line) {
    for (const trace::Frame& frame : by_line.functions) numbers_by_frame_.push_back(number_of(frame));
  }

  /// The node for a call of `function` from `caller`, which is 0 for the root.
  std::uint32_t add(std::uint32_t caller, const trace::Frame& function) {
    return callee(caller, number_of(function));
  }

  /// The same for a chain of the source's nodes, the outermost first.
  std::uint32_t add_path(std::uint32_t caller, std::span<const std::uint32_t> path) {
    for (const std::uint32_t step : path)
      caller = callee(caller, numbers_by_frame_[by_line_.nodes[step].function]);
    return caller;
  }

  /// Its nodes have no times.
  const trace::Profile& profile() const { return tree_; }

 private:
  std::uint32_t number_of(const trace::Frame& frame) {
    const auto [entry, is_new] = numbers_.try_emplace(function_of(frame), numbers_.size());
    if (is_new) tree_.functions.push_back(entry->first);
    return entry->second;
  }

  std::uint32_t callee(std::uint32_t caller, std::uint32_t function) {
    const auto [entry, is_new] = callees_.try_emplace({caller, function}, tree_.nodes.size());
    if (is_new) tree_.nodes.push_back({caller, function});
    return entry->second;
  }

  const trace::Profile& by_line_;
  trace::Profile tree_;
  std::map<trace::Frame, std::uint32_t> numbers_;
  std::vector<std::uint32_t> numbers_by_frame_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> callees_;
};

}  // namespace loopscope::exporters
