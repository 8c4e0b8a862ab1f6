#include "trace/analysis/wording/stack_queries.hpp"

#include <algorithm>

namespace loopscope::trace {

std::span<const Frame> callees_of(const Finding& finding) {
  const Stack& stack = finding.stack();
  return {stack.begin(), finding.culprit ? std::ranges::find(stack, finding.culprit->frame) : stack.end()};
}

bool is_runtime_function(const Frame& frame, std::initializer_list<std::string_view> parts) {
  return frame.owner == Frame::Owner::runtime && std::ranges::any_of(parts, [&](auto part) {
           return frame.function.find(part) != std::string::npos;
         });
}

bool is_mostly_within(const Finding& finding, bool (*is_wanted)(const Frame&)) {
  if (!finding.profile) return false;
  const Profile& profile = *finding.profile;
  std::vector<bool> is_within(profile.nodes.size());
  std::chrono::duration<double> lead{};
  for (std::size_t index = 1; index < profile.nodes.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    is_within[index] = is_within[node.parent] || is_wanted(profile.functions[node.function]);
    lead += is_within[index] ? node.own : -node.own;
  }
  return lead.count() > 0;
}

}  // namespace loopscope::trace
