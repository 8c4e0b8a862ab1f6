#pragma once

#include <deque>

#include "trace/analysis/timeline/track.hpp"

namespace loopscope::trace {

/// Draws one stack after another on a track, as a flame chart: a call that stays on the stack is one slice.
class FrameSlices {
 public:
  explicit FrameSlices(Track& track) : track_(track) {}

  /// From `time` on, this is the stack. An empty one ends every slice.
  void show(const Stack& stack, Time time) {
    const auto is_same = [](const Frame& open, const Frame& frame) { return open == function_of(frame); };
    auto [kept, frame] = std::mismatch(open_.begin(), open_.end(), stack.rbegin(), stack.rend(), is_same);
    for (auto ended = open_.end() - kept; ended > 0; --ended) {
      track_.pop(time);
      open_.pop_back();
    }
    for (; frame != stack.rend(); ++frame) {
      const Frame& function = open_.emplace_back(function_of(*frame));
      track_.push({.kind = SliceKind::frame,
                   .name = std::string(name_of(function)),
                   .begin = time,
                   .function = &function});
    }
  }

 private:
  Track& track_;
  std::deque<Frame> open_;  ///< the outermost first; open slices point to them
};

}  // namespace loopscope::trace
