// How the functions and the routes of two profiles differ.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "trace/analysis/report.hpp"

namespace loopscope::exporters {

/// The shares are of a function's own time, in that of the whole run. Where several loops were busy at once,
/// as in a cluster, the run's time counts once for each, alike in both runs.
struct FunctionChange {
  trace::Frame function;  ///< as it is in the run where it weighs more
  double before = 0;
  double after = 0;
  bool is_significant = false;  ///< more than sampling by itself would make of one and the same program
  std::uint32_t hot_line = 0;

  double size() const { return std::abs(after - before); }
};

/// The largest change comes first. Empty unless both reports have a profile.
std::vector<FunctionChange> function_changes(const trace::Report& before, const trace::Report& after);

/// Likewise for the loop time of a route, a path, or no known request.
struct RouteChange {
  std::string name;  ///< not yet printable
  double before = 0;
  double after = 0;
  bool is_significant = false;
};

/// The largest change comes first. Empty unless both reports know some request.
std::vector<RouteChange> route_changes(const trace::Report& before, const trace::Report& after);

}  // namespace loopscope::exporters
