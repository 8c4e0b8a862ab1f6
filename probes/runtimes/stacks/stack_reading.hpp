#pragma once

#include <algorithm>

#include "probes/runtimes/sourcemap/generated_frame.hpp"
#include "trace/stack.hpp"

namespace loopscope::probes {

/// A stack with all that had to be read from the process. Its source maps may still be loading.
struct StackReading {
  trace::Activity activity = trace::Activity::native;
  GeneratedStack frames;

  /// Whether stack() would return at once.
  bool is_ready() const { return std::ranges::all_of(frames, &GeneratedFrame::is_ready); }
  void wait() const {
    for (const GeneratedFrame& frame : frames) {
      if (frame.map.valid()) frame.map.wait();
    }
  }

  trace::Stack stack() const {
    // Perfetto nests slices 512 deep.
    constexpr std::size_t most_frames = 500;
    trace::Stack stack(frames.size());
    std::ranges::transform(frames, stack.begin(), &GeneratedFrame::original);
    stack = trace::fold_recursion(std::move(stack));
    return stack.size() > most_frames ? trace::both_ends(stack, most_frames) : stack;
  }
};

}  // namespace loopscope::probes
