#pragma once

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
  trace::Stack frames;
  std::shared_ptr<const PendingFrames> pending;  ///< if set, it has the frames

  bool is_ready() const { return !pending || pending->is_ready(); }
  /// It waits for what is pending.
  trace::Stack stack() const {
    // Perfetto nests slices 512 deep.
    constexpr std::size_t most_frames = 500;
    const trace::Stack stack = trace::fold_recursion(pending ? pending->get() : frames);
    return stack.size() > most_frames ? trace::both_ends(stack, most_frames) : stack;
  }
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
