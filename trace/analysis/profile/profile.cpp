#include "trace/analysis/profile/profile.hpp"

#include <algorithm>

#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {

std::vector<std::uint32_t> Profile::path_to(std::uint32_t node) const {
  std::vector<std::uint32_t> path;
  for (; node != 0; node = nodes[node].parent) path.push_back(node);
  std::ranges::reverse(path);
  return path;
}

std::size_t Profile::bytes() const {
  std::size_t total = nodes.size() * sizeof(Node) + moments.size() * sizeof(Moment);
  for (const Frame& each : functions) total += sizeof each + each.function.size() + each.file.size();
  return total;
}

std::uint32_t ProfileBuilder::node_for(const Stack& stack) {
  std::uint32_t node = 0;
  for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
    auto function = functions_.find(*frame);
    if (function == functions_.end()) {
      if (functions_.size() == limits_.functions) break;
      Frame& added = profile_.functions.emplace_back(function_of(*frame));
      if (limits_.keeps_lines) added.line = frame->line;
      function = functions_.emplace(added, functions_.size()).first;
    }
    const std::uint64_t call = std::uint64_t{node} << 32U | function->second;
    auto child = children_.find(call);
    if (child == children_.end()) {
      if (profile_.nodes.size() == limits_.nodes) break;
      child = children_.emplace(call, profile_.nodes.size()).first;
      profile_.nodes.push_back({node, function->second});
    }
    node = child->second;
  }
  return node;
}

void ProfileBuilder::halve_moments() {
  auto& moments = profile_.moments;
  for (std::size_t index = 0; index < moments.size() / 2; ++index) {
    const Duration length = bounded(moments[2 * index].length + moments[2 * index + 1].length);
    moments[index] = moments[2 * index];
    moments[index].length = length;
  }
  moments.resize(moments.size() / 2);
  samples_per_moment_ *= 2;
}

std::uint32_t ProfileBuilder::add_call(Duration weight, const Stack& stack) {
  const std::uint32_t node = node_for(stack);
  accumulate(profile_.nodes[node].own, weight);
  return node;
}

void ProfileBuilder::add(Time time, Duration weight, const Stack& stack) {
  const std::uint32_t node = add_call(weight, stack);
  if (samples_++ % samples_per_moment_ != 0) return accumulate(profile_.moments.back().length, weight);
  if (profile_.moments.size() == max_moments) halve_moments();
  profile_.moments.push_back({time, bounded(weight), node});
}

}  // namespace loopscope::trace
