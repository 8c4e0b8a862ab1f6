#include "trace/analysis/profile/profile_queries.hpp"

#include <algorithm>

#include "trace/analysis/state/context.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

const Frame& function_at(const Profile& profile, std::size_t node) {
  return profile.functions[profile.nodes[node].function];
}

bool is_runtimes(const Frame& frame) { return frame.owner == Frame::Owner::runtime; }

/// The engine's own stubs and helpers are no call that the user would know.
bool is_known_call(const Frame& frame) {
  return frame.native ? !builtin_name(frame).empty() : !frame.function.empty() && frame != cut_placeholder();
}

/// Each node's own share of the whole.
std::vector<double> own_shares(const Profile& profile) {
  Seconds whole = Duration(1);
  for (const Profile::Node& node : profile.nodes) whole += node.own;
  std::vector<double> shares;
  shares.reserve(profile.nodes.size());
  for (const Profile::Node& node : profile.nodes) shares.push_back(node.own / whole);
  return shares;
}

}  // namespace

double share_within_runtime(const Profile& profile, const std::function<bool(const Frame&)>& is_wanted,
                            bool counts_callbacks) {
  std::vector<bool> wanted;
  wanted.reserve(profile.functions.size());
  for (const Frame& function : profile.functions)
    wanted.push_back(is_runtimes(function) && is_wanted(function));
  const std::vector<double> shares = own_shares(profile);
  std::vector<bool> is_within(shares.size());
  double share = 0;
  for (std::size_t index = 1; index < shares.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    is_within[index] =
        wanted[node.function] ||
        (is_within[node.parent] && (counts_callbacks || is_runtimes(function_at(profile, index))));
    if (is_within[index]) share += shares[index];
  }
  return share;
}

std::optional<FrameShare> heaviest_runtime_call(const Profile& profile, const Frame* caller) {
  constexpr double worth_naming = 0.2;
  const std::vector<double> shares = own_shares(profile);
  // For each node, whether only the runtime lies between it and the caller, and the call that it is within.
  std::vector<bool> is_beneath(shares.size(), caller == nullptr);
  std::vector<std::optional<std::uint32_t>> calls(shares.size());
  std::vector<double> by_function(profile.functions.size());
  for (std::size_t index = 1; index < shares.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    const Frame& function = function_at(profile, index);
    if (!is_runtimes(function)) {
      is_beneath[index] = caller != nullptr && SameFunction{}(function, *caller);
      continue;
    }
    is_beneath[index] = is_beneath[node.parent];
    auto& call = calls[index] = calls[node.parent];
    if (is_known_call(function) && (!call || caller == nullptr)) call = node.function;
    if (call && is_beneath[index]) by_function[*call] += shares[index];
  }
  const auto heaviest = std::ranges::max_element(by_function);
  if (heaviest == by_function.end() || *heaviest < worth_naming) return std::nullopt;
  return FrameShare{profile.functions[heaviest - by_function.begin()], *heaviest};
}

std::optional<FrameShare> common_caller_in(const Profile& profile) {
  constexpr double most = 2.0 / 3;
  std::vector<double> totals = own_shares(profile);
  // Callees follow their callers, so the first that is heavy enough is also the innermost.
  for (std::size_t index = totals.size() - 1; index > 0; --index) {
    const Frame& function = function_at(profile, index);
    if (totals[index] >= most && function.owner == Frame::Owner::user)
      return FrameShare{function, totals[index]};
    totals[profile.nodes[index].parent] += totals[index];
  }
  return std::nullopt;
}

double share_in_runtimes_jobs(const Profile& profile, bool (*runs_jobs)(const Frame&)) {
  const std::vector<double> shares = own_shares(profile);
  std::vector<bool> is_within(shares.size());
  double share = 0;
  for (std::size_t index = 1; index < shares.size(); ++index) {
    const std::uint32_t parent = profile.nodes[index].parent;
    const Frame& function = function_at(profile, index);
    const bool is_job = parent != 0 && runs_jobs(function_at(profile, parent));
    is_within[index] = is_job ? is_runtimes(function) && !function.file.empty() && !keeps_ticks(function)
                              : is_within[parent];
    if (is_within[index]) share += shares[index];
  }
  return share;
}

}  // namespace loopscope::trace
