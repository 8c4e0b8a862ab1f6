#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "trace/stack.hpp"

namespace loopscope::trace {

/// Stacks as a tree of calls, and in order of time.
struct Profile {
  struct Node {
    std::uint32_t parent = 0;  ///< precedes the node
    std::uint32_t function = 0;
    Duration own{};  ///< spent here and in no callee
  };
  struct Moment {
    Time time{};
    Duration length{};
    std::uint32_t node = 0;
  };

  std::vector<Frame> functions;  ///< `line` is where each begins, unless lines are kept
  std::vector<Node> nodes{1};    ///< the first is the root, which has no function
  std::vector<Moment> moments;

  /// The nodes from the outermost call to this one, without the root.
  std::vector<std::uint32_t> path_to(std::uint32_t node) const;
  std::size_t bytes() const;
};

/// Past its limits, a sample counts toward the innermost caller that has room, and moments grow longer.
class ProfileBuilder {
 public:
  static constexpr std::size_t max_moments = 2048;

  /// The defaults are for one finding.
  struct Limits {
    std::size_t functions = 1024;
    std::size_t nodes = 8192;
    bool keeps_lines = false;  ///< otherwise each function stands for all its lines
  };

  ProfileBuilder() = default;
  explicit ProfileBuilder(Limits limits) : limits_(limits) {}

  void add(Time time, Duration weight, const Stack& stack);
  /// Adds to the tree alone, and returns the stack's node.
  std::uint32_t add_call(Duration weight, const Stack& stack);
  const Profile& profile() const { return profile_; }

 private:
  std::uint32_t node_for(const Stack& stack);
  void halve_moments();

  Limits limits_;
  Profile profile_;
  ByFunction<std::uint32_t> functions_{0, SameFunction{limits_.keeps_lines},
                                       SameFunction{limits_.keeps_lines}};
  std::unordered_map<std::uint64_t, std::uint32_t> children_;  ///< by parent and function, 32 bits each
  std::uint64_t samples_ = 0;
  std::uint64_t samples_per_moment_ = 1;
};

}  // namespace loopscope::trace
