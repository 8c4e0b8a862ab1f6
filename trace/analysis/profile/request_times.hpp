#pragma once

#include <map>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// What time is added up by: the method and the route, or the path where no route is known.
Request endpoint_of(const Request& request);

/// For a label, which never holds what a client has chosen: the method and the route, or words in place of
/// the route.
Request route_label(const std::optional<Request>& request);
inline Request other_routes_label() { return {.route = "(other routes)"}; }

/// Adds up time by route, in bounded space. Paths have their own room, since clients choose them. A request
/// has no route before its router has run, so a path that has been seen with one counts toward that.
class RequestTimes {
 public:
  /// Of each. At this many, the lighter half is no longer told apart.
  static constexpr std::size_t most_kept = 2048;
  static constexpr std::size_t reported_routes = 500;
  static constexpr std::size_t reported_paths = 100;

  void add(const std::optional<Request>& request, Duration weight);
  RequestsReport report() const;

 private:
  std::map<Request, Duration> routes_, paths_;
  std::map<Request, std::string> route_of_path_;  ///< as seen lately
  Duration forgotten_{}, no_request_{};
};

}  // namespace loopscope::trace
