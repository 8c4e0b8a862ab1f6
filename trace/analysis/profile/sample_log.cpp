#include "trace/analysis/profile/sample_log.hpp"

#include <map>
#include <tuple>

#include "trace/analysis/profile/sample_shape.hpp"

namespace loopscope::trace {

void SampleLog::on_event(const Event& event) {
  const auto* sample = std::get_if<StackSample>(&event.payload);
  if (sample == nullptr || !window_.meets(event.time, {})) return;
  const Duration weight = bounded(sample->weight);
  const Stack stack = stack_with_placeholder(*sample);
  const std::uint32_t node = calls_.add_call(weight, stack);
  if (calls().path_to(node).size() < stack.size()) accumulate(truncated_, weight);
  samples_.push_back({.time = event.time,
                      .weight = weight,
                      .thread = event.thread,
                      .node = node,
                      .phase = sample->phase,
                      .activity = sample->activity,
                      .route = number_of_route(sample->request)});
  if (samples_.size() >= capacity_) make_room();
}

std::uint16_t SampleLog::number_of_route(const std::optional<Request>& request) {
  if (!request) return 0;
  Request label = route_label(request);
  if (routes_.size() >= RequestTimes::most_kept && !route_numbers_.contains(label))
    label = other_routes_label();
  const auto [entry, is_new] = route_numbers_.try_emplace(label, routes_.size());
  if (is_new) routes_.push_back(std::move(label));
  return entry->second;
}

void SampleLog::make_room() {
  resolution_ = std::max<Duration>(resolution_, std::chrono::milliseconds(20));
  merge_within_resolution();
  while (samples_.size() > capacity_ / 2 && resolution_ <= bounded(samples_.back().time)) {
    resolution_ *= 2;
    merge_within_resolution();
  }
  // Samples that all differ cannot be merged, and there is a limit to how many can differ.
  capacity_ = std::max(capacity_, 2 * samples_.size());
}

void SampleLog::merge_within_resolution() {
  std::vector<Sample> merged;
  std::map<std::tuple<ThreadId, std::uint32_t, std::optional<Phase>, Activity, std::uint16_t>, std::size_t>
      places;
  for (const Sample& sample : samples_) {
    if (!merged.empty() && sample.time / resolution_ != merged.back().time / resolution_) places.clear();
    const auto [place, is_new] = places.try_emplace(
        {sample.thread, sample.node, sample.phase, sample.activity, sample.route}, merged.size());
    if (is_new) {
      merged.push_back(sample);
    } else {
      accumulate(merged[place->second].weight, sample.weight);
      merged[place->second].count += sample.count;
    }
  }
  samples_ = std::move(merged);
}

}  // namespace loopscope::trace
