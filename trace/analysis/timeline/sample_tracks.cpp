#include "trace/analysis/timeline/sample_tracks.hpp"

#include <fmt/core.h>

#include "trace/analysis/profile/sample_shape.hpp"

namespace loopscope::trace {

void SampleTracks::on_event(const Event& event) {
  const ThreadId thread = event.thread;
  if (const auto* sample = std::get_if<StackSample>(&event.payload)) {
    if (window_.meets(event.time, {})) draw(thread, event.time, *sample);
  } else if (std::holds_alternative<LoopEnded>(event.payload)) {
    retire(lanes_.lower_bound(thread), lanes_.upper_bound(thread));
  } else if (std::holds_alternative<ProcessEnded>(event.payload)) {
    retire(lanes_.lower_bound({thread.pid, INT32_MIN}), lanes_.upper_bound({thread.pid, INT32_MAX}));
  }
}

void SampleTracks::finish() { retire(lanes_.begin(), lanes_.end()); }

void SampleTracks::draw(ThreadId loop, Time taken, const StackSample& sample) {
  const auto [entry, is_new] = lanes_.try_emplace(loop, sink_, ThreadId{loop.pid, next_tid_}, window_.from);
  Lane& lane = entry->second;
  if (is_new) {
    ++next_tid_;
    lane.track.name(TrackKind::samples, fmt::format("loop {} samples", loop.tid));
  }
  const Duration weight = bounded(sample.weight);
  const Time begin = begin_of_sample(taken, weight, lane.end);
  // Weights that add up to more than the time that has passed must not push later samples ever further on.
  const Time end = std::min({begin + weight, is_new ? taken : taken + weight, window_.to});
  if (end <= begin) return;
  if (begin > lane.end) lane.frames.show({}, lane.end);
  lane.frames.show(both_ends(stack_with_placeholder(sample), most_frames), begin);
  lane.end = end;
}

void SampleTracks::retire(Lanes::iterator first, Lanes::iterator last) {
  for (auto lane = first; lane != last; ++lane) lane->second.frames.show({}, lane->second.end);
  lanes_.erase(first, last);
}

}  // namespace loopscope::trace
