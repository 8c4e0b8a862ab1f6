#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "trace/event.hpp"

namespace loopscope::trace {

/// The stacks of one finding, as a tree of calls and in order of time. Each function stands for all its
/// lines.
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

  std::vector<Frame> functions;  ///< `line` is where each begins
  std::vector<Node> nodes{1};    ///< the first is the root, which has no function
  std::vector<Moment> moments;

  /// The nodes from the outermost call to this one, without the root.
  std::vector<std::uint32_t> path_to(std::uint32_t node) const;
  std::size_t bytes() const;
};

/// Past its limits, a sample counts toward the innermost caller that has room, and moments grow longer.
class ProfileBuilder {
 public:
  static constexpr std::size_t max_functions = 1024;
  static constexpr std::size_t max_nodes = 8192;
  static constexpr std::size_t max_moments = 2048;

  void add(Time time, Duration weight, const Stack& stack);
  const Profile& profile() const { return profile_; }

 private:
  std::uint32_t node_for(const Stack& stack);
  void halve_moments();

  Profile profile_;
  std::map<Frame, std::uint32_t> functions_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> children_;
  std::uint64_t samples_ = 0;
  std::uint64_t samples_per_moment_ = 1;
};

/// The same for every frame of one function.
Frame function_of(const Frame& frame);

}  // namespace loopscope::trace
