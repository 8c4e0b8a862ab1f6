#include "trace/analysis/detectors/request_vote.hpp"

#include "trace/analysis/profile/request_times.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::trace {

void RequestVote::add(const std::optional<Request>& request, Duration weight) {
  accumulate(total_, weight);
  if (!request) return;
  count_vote(endpoints_, endpoint_of(*request), weight);
  count_vote(paths_, {request->method, request->path}, weight);
  if (!request->route.empty())
    count_vote(routed_paths_, {request->method, request->path, request->route}, weight);
  if (!request->trace_id.empty()) count_vote(trace_ids_, {.trace_id = request->trace_id}, weight);
  if (!request->request_id.empty()) count_vote(request_ids_, {.request_id = request->request_id}, weight);
}

std::optional<Request> RequestVote::winner() const {
  const Request* by_path = majority_in(paths_, total_);
  const Request* chosen = by_path != nullptr ? by_path : majority_in(endpoints_, total_);
  if (chosen == nullptr) return std::nullopt;
  Request request = *chosen;
  // A route is out of reach in some of a request's samples, as before the router has run.
  Duration heaviest{};
  for (const auto& [routed, weight] : routed_paths_) {
    if (routed.method != request.method || routed.path != request.path || weight <= heaviest) continue;
    heaviest = weight;
    request.route = routed.route;
  }
  if (const Request* traced = majority_in(trace_ids_, total_)) request.trace_id = traced->trace_id;
  if (const Request* numbered = majority_in(request_ids_, total_)) request.request_id = numbered->request_id;
  return request;
}

std::vector<Request> RequestVote::endpoints(std::size_t most) const {
  std::vector<Request> ranked;
  for (const auto& entry : endpoints_) ranked.push_back(entry.first);
  std::ranges::stable_sort(ranked, std::greater{}, [&](const Request& each) { return endpoints_.at(each); });
  ranked.resize(std::min(ranked.size(), most));
  return ranked;
}

}  // namespace loopscope::trace
