// Where a loop's busy time goes: its heaviest functions, the user's own first, and its packages.
#include <fmt/format.h>

#include <algorithm>

#include "exporters/text/sections.hpp"
#include "trace/analysis/busy_profile.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

/// Fewer say nothing about shares.
constexpr std::uint64_t fewest_profile_samples = 20;
constexpr double least_listed_share = 0.01;
constexpr std::size_t most_packages = 5;

std::string profile_row(std::string_view first, std::string_view second, std::string_view name,
                        std::size_t columns) {
  constexpr std::size_t before_name = 14;
  return fmt::format("{:>5} {:>6}  {}", first, second,
                     shortened(name, std::max(columns, 2 * before_name) - before_name));
}

/// Appends, up to `most` in all, the heaviest by `time` of the user's functions or of the others.
void add_heaviest(const ProfileReport& profile, bool of_user, Duration FunctionTime::*time, std::size_t most,
                  std::vector<const FunctionTime*>& chosen) {
  std::vector<const FunctionTime*> candidates;
  for (const FunctionTime& each : profile.functions) {
    if ((each.function.owner == Frame::Owner::user) == of_user &&
        profile.share_of(each.*time) >= least_listed_share && std::ranges::count(chosen, &each) == 0)
      candidates.push_back(&each);
  }
  std::ranges::stable_sort(candidates, std::greater{}, time);
  candidates.resize(std::min(candidates.size(), most - std::min(most, chosen.size())));
  chosen.insert(chosen.end(), candidates.begin(), candidates.end());
}

std::string_view package_text(const PackageTime& package) {
  if (package.owner == Frame::Owner::dependency) return package.name;
  return package.owner == Frame::Owner::user ? "your code" : "the runtime alone";
}

void write_packages(Page& page, const ProfileReport& profile) {
  std::vector<PackageTime> packages = profile.packages;
  std::erase_if(packages, [&](const PackageTime& each) {
    return profile.share_of(each.owner == Frame::Owner::user ? each.total : each.self) < least_listed_share;
  });
  if (std::ranges::count(packages, Frame::Owner::dependency, &PackageTime::owner) == 0) return;
  std::ranges::stable_partition(packages,
                                [](const PackageTime& each) { return each.owner == Frame::Owner::user; });
  packages.resize(std::min(packages.size(), most_packages + 1));
  page.line(Tone::faint, profile_row("self", "total", "package", Page::columns));
  for (const PackageTime& each : packages) {
    page.line(profile_row(share_text(profile.share_of(each.self)), share_text(profile.share_of(each.total)),
                          package_text(each), Page::columns));
  }
}

}  // namespace

std::string function_text(const Frame& function, std::uint32_t line) {
  if (function.native && function.owner == Frame::Owner::runtime) return std::string(name_of(function));
  Frame placed = function;
  if (line != 0) placed.line = line;
  const std::string_view package = package_of(function);
  const bool names_package = !package.empty() && !function.file.ends_with(package);
  const bool is_generated = function.owner == Frame::Owner::dependency && function.file.empty();
  return short_frame_text(placed) + (names_package  ? fmt::format(" ({})", package)
                                     : is_generated ? " (generated code)"
                                                    : "");
}

std::string activities_text(const ProfileReport& profile) {
  constexpr std::array<std::string_view, activity_names.size()> words{"JavaScript", "native code",
                                                                      "garbage collection", "asleep"};
  std::vector<std::pair<Duration, std::string_view>> parts;
  for (std::size_t index = 0; index < words.size(); ++index)
    parts.emplace_back(profile.activities[index], words[index]);
  return shares_text(std::move(parts), profile.sampled);
}

std::string packages_text(const ProfileReport& profile) {
  std::vector<std::pair<Duration, std::string_view>> parts;
  parts.reserve(profile.packages.size());
  for (const PackageTime& each : profile.packages) parts.emplace_back(each.self, package_text(each));
  return shares_text(std::move(parts), profile.sampled);
}

void write_functions(Page& page, const ProfileReport& profile, std::size_t rows, std::size_t columns) {
  std::vector<const FunctionTime*> others;
  add_heaviest(profile, false, &FunctionTime::own, rows, others);
  const std::size_t user_rows = rows - std::min(others.size(), rows * 2 / 5);
  // A function that only calls heavy ones has no time of its own, but says what they are for.
  std::vector<const FunctionTime*> chosen;
  add_heaviest(profile, true, &FunctionTime::own, user_rows, chosen);
  add_heaviest(profile, true, &FunctionTime::total, user_rows, chosen);
  add_heaviest(profile, false, &FunctionTime::own, std::min(rows, chosen.size() + (rows + 1) / 2), chosen);

  page.line(Tone::faint, profile_row("own", "total", "function", columns));
  for (const FunctionTime* each : chosen) {
    const std::string text =
        profile_row(share_text(profile.share_of(each->own)), share_text(profile.share_of(each->total)),
                    function_text(each->function, each->hot_line), columns);
    page.line(each->function.owner == Frame::Owner::user ? page.style.paint(Tone::strong, text) : text);
  }
}

bool is_worth_showing(const std::optional<ProfileReport>& profile) {
  return profile && profile->samples >= fewest_profile_samples;
}

void write_profile(Page& page, const LoopReport& loop) {
  if (!loop.profile || !is_worth_showing(loop.profile)) return;
  const ProfileReport& profile = *loop.profile;
  constexpr std::size_t rows = 10;
  page.line();
  page.paragraph("", Tone::strong,
                 fmt::format("where its busy time goes ({} of {} sampled): {}",
                             duration_text(std::min(profile.sampled, loop.observed - loop.waiting)),
                             duration_text(loop.observed - loop.waiting), activities_text(profile)),
                 Tone::strong);
  write_functions(page, profile, rows, Page::columns);
  write_packages(page, profile);
  page.line(Tone::faint, "A function's own time includes the library code that it calls.");
}

}  // namespace loopscope::exporters
