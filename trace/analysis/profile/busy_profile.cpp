#include "trace/analysis/profile/busy_profile.hpp"

#include <algorithm>
#include <utility>

#include "trace/analysis/state/context.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

constexpr std::size_t max_lines = 64;

const Frame& innermost_frame_of(const StackSample& sample, bool may_be_builtin) {
  static const Frame collector = gc_placeholder();
  static const Frame unread = no_stack_placeholder();
  if (sample.activity == Activity::gc) return collector;
  const auto found = std::ranges::find_if(sample.stack, [&](const Frame& frame) {
    return (may_be_builtin && is_builtin(frame)) || (!counts_as_caller(frame) && frame != cut_placeholder());
  });
  if (found != sample.stack.end()) return *found;
  const auto named = std::ranges::find_if(sample.stack, has_native_name);
  return named != sample.stack.end() ? *named : unread;
}

/// Moves the heaviest by one of their times from `rest` to `kept`.
void keep_heaviest(std::vector<FunctionTime>& rest, Duration FunctionTime::*time,
                   std::vector<FunctionTime>& kept) {
  std::ranges::stable_sort(rest, {}, time);
  for (std::size_t count = 0; count < BusyProfile::reported_functions && !rest.empty(); ++count) {
    if (rest.back().*time == Duration::zero()) return;
    kept.push_back(std::move(rest.back()));
    rest.pop_back();
  }
}

}  // namespace

std::string_view package_of(const Frame& frame) {
  if (frame.owner != Frame::Owner::dependency) return {};
  const std::string_view file = frame.file;
  const std::string_view package = package_at(file);
  return package.empty() ? file.substr(file.rfind('/') + 1) : package;
}

BusyProfile::Times& BusyProfile::visit(Times& times, Duration weight) const {
  if (std::exchange(times.last_sample, totals_.samples) != totals_.samples) accumulate(times.total, weight);
  return times;
}

void BusyProfile::add(const StackSample& sample) {
  const Duration weight = bounded(sample.weight);
  ++totals_.samples;
  accumulate(totals_.sampled, weight);
  accumulate(totals_.activities.at(static_cast<std::size_t>(sample.activity)), weight);
  if (sample.phase) accumulate(totals_.phases.at(index_of(*sample.phase)), weight);
  if (functions_.size() >= max_functions) forget_lighter_half();
  add_functions(sample, weight);
  add_packages(sample.stack, weight);
  requests_.add(sample.request, weight);
}

void BusyProfile::add_functions(const StackSample& sample, Duration weight) {
  const auto add_own = [&](Times& times, std::uint32_t line) {
    accumulate(times.own, weight);
    if (line != 0 && (times.own_by_line.size() < max_lines || times.own_by_line.contains(line)))
      accumulate(times.own_by_line[line], weight);
  };
  bool is_owned = false;
  for (const Frame& frame : sample.stack) {
    Times& times = visit(functions_[frame], weight);
    if (frame.owner == Frame::Owner::user && !std::exchange(is_owned, true)) add_own(times, frame.line);
  }
  accumulate(visit(functions_[innermost_frame_of(sample, /*may_be_builtin=*/false)], weight).self, weight);
  const Frame& innermost = innermost_frame_of(sample, /*may_be_builtin=*/true);
  if (innermost.owner != Frame::Owner::user) add_own(visit(functions_[innermost], weight), innermost.line);
}

void BusyProfile::add_packages(const Stack& stack, Duration weight) {
  Times* innermost = nullptr;
  for (const Frame& frame : stack) {
    if (frame.owner == Frame::Owner::runtime) continue;
    std::pair key(frame.owner, std::string(package_of(frame)));
    // Generated code belongs to whoever calls it.
    if (frame.owner == Frame::Owner::dependency && key.second.empty()) continue;
    if (packages_.size() >= max_packages && frame.owner != Frame::Owner::user && !packages_.contains(key))
      key.second = "(other packages)";
    Times& times = visit(packages_[key], weight);
    if (innermost == nullptr) innermost = &times;
  }
  if (innermost == nullptr) innermost = &visit(packages_[{Frame::Owner::runtime, ""}], weight);
  accumulate(innermost->self, weight);
}

void BusyProfile::forget_lighter_half() {
  std::vector<decltype(functions_)::iterator> entries;
  for (auto entry = functions_.begin(); entry != functions_.end(); ++entry) entries.push_back(entry);
  std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry->second.total; });
  entries.resize(entries.size() / 2);
  for (const auto& entry : entries) functions_.erase(entry);
}

ProfileReport BusyProfile::report() const {
  ProfileReport report = totals_;
  report.requests = requests_.report();
  std::vector<FunctionTime> rest;
  for (const auto& [function, times] : functions_) {
    const auto hottest =
        std::ranges::max_element(times.own_by_line, {}, [](const auto& entry) { return entry.second; });
    rest.push_back({function_of(function), times.self, times.own, times.total,
                    hottest != times.own_by_line.end() ? hottest->first : 0});
  }
  std::ranges::sort(rest, {}, &FunctionTime::function);
  for (const auto time : {&FunctionTime::total, &FunctionTime::own, &FunctionTime::self})
    keep_heaviest(rest, time, report.functions);
  std::ranges::stable_sort(report.functions, std::greater{}, &FunctionTime::total);
  for (const auto& [package, times] : packages_)
    report.packages.push_back({package.second, package.first, times.self, times.total});
  std::ranges::stable_sort(report.packages, std::greater{}, &PackageTime::self);
  return report;
}

}  // namespace loopscope::trace
