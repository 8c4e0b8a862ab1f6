#include "trace/analysis/sample_log.hpp"

#include <tuple>

#include "trace/analysis/context.hpp"

namespace loopscope::trace {

void SampleLog::on_event(const Event& event) {
  const auto* sample = std::get_if<StackSample>(&event.payload);
  if (sample == nullptr || event.time < window_.from || event.time >= window_.to) return;
  const Duration weight = bounded(sample->weight);
  samples_.push_back({.time = event.time,
                      .weight = weight,
                      .thread = event.thread,
                      .node = calls_.add_call(weight, sample->stack),
                      .phase = sample->phase,
                      .activity = sample->activity});
  if (samples_.size() < capacity_) return;
  while (samples_.size() > capacity_ / 2 && coarsen()) continue;
  // Samples that all differ cannot be merged, and there is a limit to how many can differ.
  capacity_ = std::max(capacity_, 2 * samples_.size());
}

bool SampleLog::coarsen() {
  if (samples_.empty() || resolution_ > bounded(samples_.back().time)) return false;
  resolution_ = std::max<Duration>(2 * resolution_, std::chrono::milliseconds(20));
  std::vector<Sample> merged;
  std::map<std::tuple<ThreadId, std::uint32_t, std::optional<Phase>, Activity>, std::size_t> places;
  for (const Sample& sample : samples_) {
    if (!merged.empty() && sample.time / resolution_ != merged.back().time / resolution_) places.clear();
    const auto [place, is_new] =
        places.try_emplace({sample.thread, sample.node, sample.phase, sample.activity}, merged.size());
    if (is_new) {
      merged.push_back(sample);
    } else {
      accumulate(merged[place->second].weight, sample.weight);
      merged[place->second].count += sample.count;
    }
  }
  samples_ = std::move(merged);
  return true;
}

}  // namespace loopscope::trace
