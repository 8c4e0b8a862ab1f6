// Where a loop's busy time goes: its heaviest functions, the user's own first, its packages and its routes.
#include <fmt/format.h>

#include <algorithm>

#include "exporters/text/sections.hpp"
#include "trace/analysis/profile/busy_profile.hpp"
#include "trace/analysis/state/context.hpp"
#include "trace/runtimes/vocabulary.hpp"
#include "trace/stack.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

constexpr double least_listed_share = 0.01;
constexpr std::size_t most_packages = 5;
constexpr std::size_t before_name = 14;

std::string profile_row(std::string_view first, std::string_view second, std::string_view name,
                        std::size_t columns) {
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
  std::stable_partition(packages.begin(), packages.end(),
                        [](const PackageTime& each) { return each.owner == Frame::Owner::user; });
  packages.resize(std::min(packages.size(), most_packages + 1));
  page.line(Tone::faint, profile_row("self", "total", "package", Page::columns));
  for (const PackageTime& each : packages) {
    page.line(profile_row(share_text(profile.share_of(each.self)), share_text(profile.share_of(each.total)),
                          package_text(each), Page::columns));
  }
}

void write_routes(Page& page, const ProfileReport& profile) {
  constexpr std::size_t most_routes = 6;
  const auto rows = request_rows(profile, most_routes);
  if (!rows.empty()) page.line(Tone::faint, profile_row("", "total", "request", Page::columns));
  for (const auto& [time, name] : rows)
    page.line(profile_row("", share_text(profile.share_of(time)), name, Page::columns));
}

}  // namespace

std::vector<std::pair<Duration, std::string>> request_rows(const ProfileReport& profile, std::size_t most) {
  const RequestsReport& requests = profile.requests;
  std::vector<std::pair<Duration, std::string>> rows;
  if (!requests.knows_any()) return rows;
  std::vector<RequestTime> ranked;
  std::ranges::merge(requests.routes, requests.paths, std::back_inserter(ranked), std::greater{},
                     &RequestTime::total, &RequestTime::total);
  Duration others = requests.unlisted;
  for (const auto& [request, total] : ranked) {
    if (rows.size() < most && profile.share_of(total) >= least_listed_share) {
      rows.emplace_back(total, endpoint_text(request));
    } else {
      accumulate(others, total);
    }
  }
  if (others > Duration::zero())
    rows.emplace_back(others, rows.empty() ? "(requests, each under 1%)" : "(other requests)");
  if (requests.no_request > Duration::zero()) rows.emplace_back(requests.no_request, "(no known request)");
  return rows;
}

std::string function_text(const Frame& function, std::uint32_t line, std::size_t columns) {
  const std::string name(name_of(function));
  if (function.owner == Frame::Owner::runtime && function.native) return name + " (native)";
  if (function.file.empty() && !function.function.starts_with('('))
    return name + (function.owner == Frame::Owner::runtime ? " (built in)" : " (generated code)");
  Frame placed = function;
  if (line != 0 && !is_minified(function)) placed.line = line;
  // Where there is too little room, the place is worth more than the end of the name.
  constexpr std::size_t shortest_name = 16;
  const std::size_t rest = columns_of(printable(short_frame_text(placed))) - columns_of(printable(name));
  if (!placed.function.empty())
    placed.function = shortened(name, std::max(columns, rest + shortest_name) - rest);
  return short_frame_text(placed);
}

std::string activities_text(const ProfileReport& profile, std::string_view runtime) {
  const std::array<std::string_view, activity_names.size()> words{
      vocabulary_of(runtime).language, "native code", "garbage collection", "asleep", "waiting for the GIL"};
  std::vector<std::pair<Duration, std::string_view>> parts;
  parts.reserve(words.size());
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
  const auto write = [&](const std::vector<const FunctionTime*>& chosen, std::string_view heading) {
    if (!chosen.empty()) page.line(Tone::faint, profile_row("own", "total", heading, columns));
    for (const FunctionTime* each : chosen) {
      page.line(profile_row(
          share_text(profile.share_of(each->own)), share_text(profile.share_of(each->total)),
          function_text(each->function, each->hot_line, columns - std::min(columns, before_name)), columns));
    }
  };
  std::vector<const FunctionTime*> own, libraries;
  add_heaviest(profile, false, &FunctionTime::own, rows * 2 / 5, libraries);
  add_heaviest(profile, true, &FunctionTime::own, rows - libraries.size(), own);
  // A function that only calls heavy ones has no time of its own, but says what they are for.
  add_heaviest(profile, true, &FunctionTime::total, rows - libraries.size(), own);
  add_heaviest(profile, false, &FunctionTime::own, std::min(rows - own.size(), (rows + 1) / 2), libraries);
  write(own, "your function (own: with the library code that it calls)");
  write(libraries, "library function");
}

bool is_worth_showing(const std::optional<ProfileReport>& profile) {
  return profile && profile->samples >= fewest_profile_samples;
}

void write_profile(Page& page, const LoopReport& loop) {
  if (!loop.profile || !is_worth_showing(loop.profile)) return;
  const ProfileReport& profile = *loop.profile;
  constexpr std::size_t rows = 10;
  page.line();
  const Duration busy = loop.observed - loop.waiting;
  // The samples' weights are an estimate of the same time, and differ from it only by chance, or by a loss.
  constexpr double nearly_all = 0.8;
  const std::string part =
      profile.sampled < nearly_all * busy ? ", which cover " + duration_text(profile.sampled) : "";
  page.line(Tone::strong,
            fmt::format("where its {}{} of busy time goes, from {}{}", loop.estimated ? "~" : "",
                        duration_text(busy), counted(profile.samples, "sample"), part));
  page.paragraph("", Tone::faint, activities_text(profile, loop.runtime));
  if (profile.share_of(profile.activities[static_cast<std::size_t>(Activity::gil_wait)]) >=
      least_listed_share)
    page.paragraph("", Tone::faint,
                   "A wait for the GIL counts for the function that another thread ran with it.");
  write_functions(page, profile, rows, Page::columns);
  write_packages(page, profile);
  write_routes(page, profile);
}

}  // namespace loopscope::exporters
