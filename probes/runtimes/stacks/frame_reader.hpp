#pragma once

#include <algorithm>
#include <memory>

#include "probes/runtimes/stacks/snapshot.hpp"
#include "trace/stack.hpp"

namespace loopscope::probes {

/// Frames whose final names wait for slow work that no longer needs the process, such as parsing a source
/// map.
class PendingFrames {
 public:
  virtual ~PendingFrames() = default;
  /// Whether get() would return at once.
  virtual bool is_ready() const = 0;
  virtual trace::Stack get() const = 0;
};

/// A stack with all that had to be read from the process.
struct StackReading {
  trace::Activity activity = trace::Activity::native;
  trace::Stack frames;                           ///< the async ones last
  std::shared_ptr<const PendingFrames> pending;  ///< if set, it has the frames
  std::optional<trace::Request> request;
  std::string task;
  std::optional<trace::NamedThread> gil_holder;

  /// Whether its activity says more than that a sleeping thread is asleep. Waiting for the collector's other
  /// threads is garbage collection too.
  bool explains_sleep() const {
    return activity == trace::Activity::gc || activity == trace::Activity::gil_wait;
  }
  bool is_ready() const { return !pending || pending->is_ready(); }

  /// The frames that run, and those that await them. It waits for what is pending.
  std::pair<trace::Stack, trace::Stack> stack_and_awaiting() const {
    trace::Stack stack = pending ? pending->get() : frames;
    const auto first_async = std::ranges::find_if(stack, &trace::Frame::async);
    trace::Stack awaiting(first_async, stack.end());
    stack.erase(first_async, stack.end());
    stack = trace::fold_recursion(std::move(stack));
    // Perfetto nests slices 512 deep.
    constexpr std::size_t most_frames = 500;
    if (stack.size() > most_frames) stack = trace::both_ends(stack, most_frames);
    return {std::move(stack), std::move(awaiting)};
  }
  trace::Stack stack() const { return stack_and_awaiting().first; }
};

/// Names the frames of one language. A reader for a language other than native code merges its own with
/// those.
class FrameReader {
 public:
  virtual ~FrameReader() = default;
  virtual StackReading read(const Snapshot& taken) = 0;
  /// One frame, for where a function starts, or none. What the address is depends on the language.
  virtual StackReading function_at(Address function) = 0;
};

}  // namespace loopscope::probes
