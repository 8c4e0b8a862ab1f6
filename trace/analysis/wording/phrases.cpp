#include "trace/analysis/wording/phrases.hpp"

#include <fmt/format.h>

#include <span>

namespace loopscope::trace {

std::string length_text(const Finding& finding) {
  const std::string_view qualifier = finding.held_before ? "at least " : finding.estimated ? "about " : "";
  return fmt::format("{}{}", qualifier, duration_text(finding.length()));
}

std::string held_the_loop(const Finding& stall) {
  std::string held = "held the loop for " + length_text(stall);
  if (!stall.phase) return held;
  if (*stall.phase == Phase::startup) return held + " at startup";
  if (*stall.phase == Phase::outside) return held + " outside its run";
  return fmt::format("{} in the {} phase", held, name_of(*stall.phase));
}

std::string gil_holder_text(const std::optional<NamedThread>& holder) {
  if (!holder) return "other threads";
  return fmt::format("thread {}{}", holder->tid, holder->name.empty() ? "" : " (" + holder->name + ")");
}

std::string_view job_kind_text(std::string_view kind) {
  return kind == unknown_job_kind ? "(kind not seen)" : kind;
}

std::string jobs_by_kind(std::vector<JobCount> kinds, std::uint64_t total) {
  constexpr std::size_t most_named = 3;
  std::erase_if(kinds, [](const JobCount& each) { return each.count == 0 || each.kind == unknown_job_kind; });
  if (kinds.empty()) return "";
  std::ranges::stable_sort(kinds, std::greater{}, &JobCount::count);
  std::uint64_t sum = 0;
  for (const JobCount& each : kinds) sum += each.count;
  // Counts from different moments would not add up.
  const bool adds_up = sum <= total;
  std::vector<std::string> parts;
  for (const auto& [kind, count] : std::span(kinds).first(std::min(kinds.size(), most_named))) {
    parts.push_back(adds_up ? fmt::format("{} {}", count_text(count), kind) : kind);
    total -= adds_up ? count : 0;
  }
  if (adds_up && total > 0) parts.push_back(counted(total, "other"));
  if (!adds_up && kinds.size() > most_named) parts.emplace_back("others");
  return fmt::format(" ({})", fmt::join(parts, ", "));
}

}  // namespace loopscope::trace
