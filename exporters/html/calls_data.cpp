#include "exporters/html/calls_data.hpp"

#include <algorithm>
#include <numeric>

#include "trace/analysis/state/context.hpp"

namespace loopscope::exporters::html {

using namespace trace;

std::size_t FunctionTable::number_of(const Frame& function) {
  constexpr std::size_t function_columns = 200;
  constexpr std::size_t path_columns = 300;
  const auto [entry, is_new] = numbers_.try_emplace(function);
  if (!is_new) return entry->second;
  return entry->second = functions_.number_of(
             fmt::format("[{},{},{},{},{:d}]", literal(name_of(function), function_columns),
                         files_.number_of(literal(function.file, path_columns)), function.line,
                         static_cast<int>(function.owner), function.native));
}

std::string FunctionTable::json() const {
  return fmt::format(R"({{"files":{},"functions":{}}})", files_.json(), functions_.json());
}

RankedCalls rank_calls(const std::vector<Profile::Node>& nodes) {
  std::vector<Duration> totals(nodes.size());
  for (std::size_t node = nodes.size() - 1; node > 0; --node) {
    accumulate(totals[node], nodes[node].own);
    accumulate(totals[nodes[node].parent], totals[node]);
  }
  // A caller weighs at least as much as its callee, and precedes it in `nodes`.
  std::vector<std::uint32_t> order(nodes.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(order, std::greater{}, [&](std::uint32_t node) { return totals[node]; });
  return {std::move(totals), std::move(order)};
}

}  // namespace loopscope::exporters::html
