#include "exporters/text/function_changes.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "trace/analysis/busy_profile.hpp"
#include "trace/analysis/context.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

struct RunShares {
  struct Function {
    double share = 0;
    const FunctionTime* heaviest = nullptr;
  };
  std::map<std::string, Function> functions;
  double per_sample = 0;  ///< the share of the run that one sample stands for
};

/// Ids differ from run to run, so all loops count together.
RunShares shares_in(const Report& report) {
  RunShares run;
  const Seconds length = std::max(report.duration, Duration(1));
  std::uint64_t samples = 0;
  for (const LoopReport& loop : report.loops) {
    if (!loop.profile) continue;
    samples += loop.profile->samples;
    run.per_sample += loop.profile->sampled / length;
    for (const FunctionTime& each : loop.profile->functions) {
      auto& [share, heaviest] = run.functions[identity_between_builds(each.function)];
      share += each.own / length;
      if (heaviest == nullptr || each.own > heaviest->own) heaviest = &each;
    }
  }
  run.per_sample /= static_cast<double>(std::max<std::uint64_t>(samples, 1));
  return run;
}

}  // namespace

std::string identity_between_builds(const Frame& function) {
  return function.function + '\0' + function.file.substr(function.file.rfind('/') + 1) + '\0' +
         std::string(package_of(function));
}

std::vector<FunctionChange> function_changes(const Report& before, const Report& after) {
  constexpr double least_change = 0.03, least_ratio = 1.25, standard_errors = 3;
  if (before.sample_rate == 0 || after.sample_rate == 0) return {};
  RunShares earlier = shares_in(before), later = shares_in(after);
  for (const auto& [identity, function] : later.functions) earlier.functions.try_emplace(identity);
  std::vector<FunctionChange> changes;
  for (const auto& [identity, was] : earlier.functions) {
    const RunShares::Function& is = later.functions[identity];
    const FunctionTime* heavier = is.heaviest == nullptr || was.share > is.share ? was.heaviest : is.heaviest;
    FunctionChange change{heavier->function, was.share, is.share};
    // A count of samples varies by about its square root.
    const double error = std::sqrt(was.share * earlier.per_sample + is.share * later.per_sample);
    change.is_significant = change.size() >= std::max(least_change, standard_errors * error) &&
                            std::max(was.share, is.share) >= least_ratio * std::min(was.share, is.share);
    if (std::max(was.share, is.share) > 0) changes.push_back(std::move(change));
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

}  // namespace loopscope::exporters
