#include "trace/analysis/gate/ignore_list.hpp"

#include <fmt/core.h>

#include <utility>

#include "trace/analysis/faults.hpp"

namespace loopscope::trace {
namespace {

std::vector<std::string> names_in(const Finding& finding) {
  std::vector<std::string> names{std::string(name_of(finding.kind))};
  const auto add_frame = [&](const Frame& frame) {
    names.insert(names.end(), {frame.function, frame.file, fmt::format("{}:{}", frame.file, frame.line)});
  };
  if (is_slow_start(finding)) names.emplace_back("slow_start");
  if (is_loading_modules(finding)) names.emplace_back(name_of(finding.origin));
  if (finding.culprit) {
    add_frame(finding.culprit->frame);
    names.push_back(finding.culprit->package);
  }
  for (const Frame& frame : finding.stack()) {
    if (frame.owner == Frame::Owner::user) add_frame(frame);
  }
  if (finding.call) names.push_back(finding.call->frame.function);
  if (finding.blocked) names.insert(names.end(), {finding.blocked->syscall, finding.blocked->object});
  if (finding.pool && !finding.pool->running.empty()) names.push_back(finding.pool->running.front().kind);
  std::erase(names, "");
  return names;
}

}  // namespace

bool IgnoreList::covers(const Finding& finding) const {
  return !patterns_.empty() && std::ranges::any_of(names_in(finding), [&](const std::string& name) {
    return std::ranges::any_of(patterns_, [&](const Pattern& pattern) { return pattern.is_found_in(name); });
  });
}

void IgnoreList::set_aside(Report& report) const {
  for (Finding& finding : std::exchange(report.findings, {}))
    (covers(finding) ? report.ignored : report.findings).push_back(std::move(finding));
}

}  // namespace loopscope::trace
