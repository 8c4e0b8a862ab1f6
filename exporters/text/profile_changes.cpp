#include "exporters/text/profile_changes.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "exporters/text/words.hpp"
#include "trace/analysis/faults.hpp"
#include "trace/analysis/profile/busy_profile.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

struct Share {
  const Frame* function = nullptr;
  double share = 0;
  std::uint32_t hot_line = 0;
};
using ByLine = std::map<std::int64_t, Share>;
/// What the two runs have of one name in one file, such as the anonymous functions of server.js.
using Namesakes = std::array<ByLine, 2>;

std::string folder_name_of(const Frame& function) {
  return std::filesystem::path(function.file).parent_path().filename();
}

/// The identities that several files of one run share, as those named index.js do.
std::set<std::string> ambiguous_in(const Report& report) {
  std::map<std::string, std::string> folders;
  std::set<std::string> ambiguous;
  for (const LoopReport& loop : report.loops) {
    if (!loop.profile) continue;
    for (const FunctionTime& each : loop.profile->functions) {
      const std::string folder = folder_name_of(each.function);
      const auto first = folders.try_emplace(identity_between_builds(each.function), folder).first;
      if (first->second != folder) ambiguous.insert(first->first);
    }
  }
  return ambiguous;
}

/// How many loops it would take to do the work of the busier run.
double loops_at_work(const Report& before, const Report& after) {
  // Samples overshoot their time a little.
  constexpr double overshoot = 0.1;
  double most = 1;
  for (const Report* report : {&before, &after}) {
    Seconds sampled{};
    for (const LoopReport& loop : report->loops)
      sampled += loop.profile ? loop.profile->sampled : Duration::zero();
    most = std::max(most, std::ceil(sampled / std::max(report->duration, Duration(1)) - overshoot));
  }
  return most;
}

/// The time that a run's shares are of.
Seconds whole_of(const Report& report, double loops) {
  return loops * std::max(report.duration, Duration(1));
}

/// The share of a run that one sample stands for.
double share_per_sample(const Report& report, double loops) {
  Seconds sampled{};
  std::uint64_t samples = 0;
  for (const LoopReport& loop : report.loops) {
    if (!loop.profile) continue;
    samples += loop.profile->samples;
    sampled += loop.profile->sampled;
  }
  return sampled / whole_of(report, loops) / static_cast<double>(std::max<std::uint64_t>(samples, 1));
}

/// Tells a change from what sampling by itself would make of one and the same program.
class Significance {
 public:
  Significance(const Report& before, const Report& after, double loops)
      : per_sample_before_(share_per_sample(before, loops)),
        per_sample_after_(share_per_sample(after, loops)) {}

  bool operator()(double before, double after) const {
    constexpr double least_change = 0.03, least_ratio = 1.25, standard_errors = 3;
    // A count of samples varies by about its square root.
    const double error = std::sqrt(before * per_sample_before_ + after * per_sample_after_);
    return std::abs(after - before) >= std::max(least_change, standard_errors * error) &&
           std::max(before, after) >= least_ratio * std::min(before, after);
  }

 private:
  double per_sample_before_, per_sample_after_;
};

/// Each as a share of the run's time. Empty if it knows no request.
std::map<std::string, double> route_shares(const Report& report, double loops) {
  const Seconds length = whole_of(report, loops);
  std::map<std::string, double> shares;
  double no_request = 0;
  for (const LoopReport& loop : report.loops) {
    if (!loop.profile) continue;
    const RequestsReport& requests = loop.profile->requests;
    for (const auto* times : {&requests.routes, &requests.paths}) {
      for (const auto& [request, total] : *times) shares[endpoint_text(request)] += total / length;
    }
    no_request += requests.no_request / length;
  }
  if (!shares.empty()) shares["(no known request)"] = no_request;
  return shares;
}

struct Runs {
  std::set<std::string> ambiguous;
  std::map<std::string, Namesakes> functions;

  /// Ids differ from run to run, so all loops count together.
  void add(std::size_t run, const Report& report, double loops) {
    const Seconds length = whole_of(report, loops);
    for (const LoopReport& loop : report.loops) {
      if (!loop.profile) continue;
      for (const FunctionTime& each : loop.profile->functions) {
        std::string identity = identity_between_builds(each.function);
        if (ambiguous.contains(identity)) identity += '\0' + folder_name_of(each.function);
        Share& found = functions[identity].at(run)[each.function.start_line];
        found = {&each.function, found.share + each.own / length, each.hot_line};
      }
    }
  }
};

/// An edit moves whole stretches of a file by the same number of lines. So the shift that pairs most
/// functions is taken first, and the smaller of two that are equal. One that is left over is paired with
/// nothing.
std::vector<std::pair<Share, Share>> pair_up(ByLine before, ByLine after) {
  std::vector<std::pair<Share, Share>> pairs;
  while (!before.empty() && !after.empty()) {
    std::map<std::int64_t, int> votes;
    for (const auto& was : before) {
      for (const auto& is : after) ++votes[is.first - was.first];
    }
    const std::int64_t shift = std::ranges::max_element(votes, {}, [](const auto& vote) {
                                 return std::pair(vote.second, -std::abs(vote.first));
                               })->first;
    for (const auto& [line, was] : ByLine(before)) {
      const auto is = after.extract(line + shift);
      if (!is) continue;
      pairs.emplace_back(was, is.mapped());
      before.erase(line);
    }
  }
  for (const auto& was : before) pairs.emplace_back(was.second, Share{});
  for (const auto& is : after) pairs.emplace_back(Share{}, is.second);
  return pairs;
}

}  // namespace

std::vector<FunctionChange> function_changes(const Report& before, const Report& after) {
  if (before.sample_rate == 0 || after.sample_rate == 0) return {};
  const double loops = loops_at_work(before, after);
  const Significance is_significant(before, after, loops);
  Runs runs{ambiguous_in(before)};
  runs.ambiguous.merge(ambiguous_in(after));
  runs.add(0, before, loops);
  runs.add(1, after, loops);
  std::vector<FunctionChange> changes;
  for (const auto& [identity, namesakes] : runs.functions) {
    for (const auto& [was, is] : pair_up(namesakes[0], namesakes[1])) {
      if (std::max(was.share, is.share) <= 0) continue;
      const Share& heavier = was.share > is.share ? was : is;
      changes.push_back(
          {*heavier.function, was.share, is.share, is_significant(was.share, is.share), heavier.hot_line});
    }
  }
  // A function of the user's owns the time of the libraries that it calls, so theirs is much the same change.
  constexpr double discount_for_libraries = 0.8;
  std::ranges::stable_sort(changes, std::greater{}, [](const FunctionChange& change) {
    return std::pair(
        change.is_significant,
        change.size() * (change.function.owner == Frame::Owner::user ? 1 : discount_for_libraries));
  });
  return changes;
}

std::vector<RouteChange> route_changes(const Report& before, const Report& after) {
  constexpr double least_share = 0.01;
  const double loops = loops_at_work(before, after);
  std::map<std::string, double> was = route_shares(before, loops), is = route_shares(after, loops);
  if (was.empty() || is.empty()) return {};
  const Significance is_significant(before, after, loops);
  for (const auto& entry : was) is.try_emplace(entry.first);
  std::vector<RouteChange> changes;
  for (const auto& [name, share] : is) {
    if (std::max(was[name], share) >= least_share)
      changes.push_back({name, was[name], share, is_significant(was[name], share)});
  }
  std::ranges::stable_sort(changes, std::greater{}, [](const RouteChange& change) {
    return std::pair(change.is_significant, std::abs(change.after - change.before));
  });
  return changes;
}

}  // namespace loopscope::exporters
