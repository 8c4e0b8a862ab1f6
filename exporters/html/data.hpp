// The JSON that the page draws. Each part keeps within its share of the 5 MB that the page may take.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "exporters/html/overview.hpp"
#include "exporters/text/sections.hpp"
#include "trace/analysis/profile/sample_log.hpp"

namespace loopscope::exporters::html {

inline constexpr std::size_t bins_budget = 1'000'000;
inline constexpr std::size_t spans_budget = 1'100'000;
inline constexpr std::size_t findings_budget = 1'000'000;
inline constexpr std::size_t profile_budget = 1'000'000;
inline constexpr std::size_t tables_budget = 300'000;

/// Any bytes, made printable and cut to `columns`, as a JSON string that is harmless inside a script element.
std::string literal(std::string_view text, std::size_t columns);

template <class Items, class ToJson>
std::string list_of(const Items& items, const ToJson& to_json) {
  std::string json = "[";
  for (const auto& item : items) json.append(json.size() > 1 ? "," : "").append(to_json(item));
  return json + "]";
}

inline std::string list_of(const std::vector<std::string>& items) {
  return fmt::format("[{}]", fmt::join(items, ","));
}

std::string paragraph_data(const Paragraph& paragraph);
/// What turns times up to `end` into this machine's time of day, or null if the start is unknown.
std::string clock_data(trace::Duration unix_time, trace::Time end);
/// Coarsens `overview` until it fits.
std::string timeline_data(Overview& overview, const trace::Report& report, const Ranking& faults);
std::string findings_data(const trace::Report& report, const Ranking& faults);
std::string profile_data(const trace::Report& report, const trace::SampleLog& log);
std::string tables_data(const trace::Report& report, const Ranking& faults);

}  // namespace loopscope::exporters::html
