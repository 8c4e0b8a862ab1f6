#pragma once

#include "trace/analysis/detectors/tally.hpp"

namespace loopscope::trace {

/// Elects a request from many samples, in bounded space. Each field needs more than half of all the time, so
/// many requests to one route give that route alone, and a few samples that stray give nothing.
class RequestVote {
 public:
  void add(const std::optional<Request>& request, Duration weight);
  std::optional<Request> winner() const;
  /// The heaviest routes, or paths where there is no route.
  std::vector<Request> endpoints(std::size_t most) const;

 private:
  /// Each has requests with only some of their fields.
  Tally<Request> endpoints_, paths_, routed_paths_, trace_ids_, request_ids_;
  Duration total_{};
};

}  // namespace loopscope::trace
