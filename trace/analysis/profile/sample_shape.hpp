// How a stack sample appears in every output: which frames it has, and where it lies on an axis of time.
#pragma once

#include <algorithm>

#include "trace/analysis/state/context.hpp"
#include "trace/stack.hpp"

namespace loopscope::trace {

/// Its stack, with an innermost frame added for the time that a ProfileReport gives to no real function.
inline Stack stack_with_placeholder(const StackSample& sample) {
  if (sample.activity != Activity::gc)
    return sample.stack.empty() ? Stack{no_stack_placeholder()} : sample.stack;
  Stack stack{gc_placeholder()};
  stack.insert(stack.end(), sample.stack.begin(), sample.stack.end());
  return stack;
}

/// A sample is drawn as long as its weight, and ends when it was taken unless the one before is in the way.
/// Short gaps are saved up, so that a busy loop's outer calls are not split at every sample.
inline Time begin_of_sample(Time taken, Duration weight, Time end_of_last) {
  constexpr Duration shortest_gap = std::chrono::milliseconds(10);
  const Time begin = taken - weight;
  return begin - end_of_last < shortest_gap ? end_of_last : begin;
}

}  // namespace loopscope::trace
