#include "trace/analysis/profile/request_times.hpp"

#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {
namespace {

/// Adds the time of the others to `rest`.
std::vector<RequestTime> heaviest_requests(const std::map<Request, Duration>& times, std::size_t most,
                                           Duration& rest) {
  std::vector<RequestTime> ranked;
  ranked.reserve(times.size());
  for (const auto& [request, total] : times) ranked.push_back({request, total});
  std::ranges::stable_sort(ranked, std::greater{}, &RequestTime::total);
  for (; ranked.size() > most; ranked.pop_back()) accumulate(rest, ranked.back().total);
  return ranked;
}

}  // namespace

Request endpoint_of(const Request& request) {
  return {request.method, request.route.empty() ? request.path : "", request.route};
}

Request route_label(const std::optional<Request>& request) {
  if (!request) return {.route = "(no request)"};
  return request->route.empty() ? Request{.route = "(no route)"} : endpoint_of(*request);
}

void RequestTimes::add(const std::optional<Request>& request, Duration weight) {
  if (!request) return accumulate(no_request_, weight);
  auto& times = request->route.empty() ? paths_ : routes_;
  if (times.size() == most_kept) {
    for (RequestTime& kept : heaviest_requests(std::exchange(times, {}), most_kept / 2, forgotten_))
      times.emplace(std::move(kept.request), kept.total);
  }
  accumulate(times[endpoint_of(*request)], weight);
  if (request->route.empty()) return;
  if (route_of_path_.size() == most_kept) route_of_path_.clear();
  route_of_path_[{request->method, request->path}] = request->route;
}

RequestsReport RequestTimes::report() const {
  RequestsReport report{.unlisted = forgotten_, .no_request = no_request_};
  std::map<Request, Duration> routes = routes_, paths;
  for (const auto& [request, total] : paths_) {
    const auto seen = route_of_path_.find(request);
    const auto route =
        routes.find({request.method, "", seen != route_of_path_.end() ? seen->second : request.path});
    accumulate(route != routes.end() ? route->second : paths[request], total);
  }
  report.routes = heaviest_requests(routes, reported_routes, report.unlisted);
  report.paths = heaviest_requests(paths, reported_paths, report.unlisted);
  return report;
}

}  // namespace loopscope::trace
