#pragma once

#include <atomic>

#include "probes/runtimes/python/interpreter.hpp"

namespace loopscope::probes::python {

/// Names the stacks of one loop's thread: Python's frames, with those of extensions between them.
class StackReader final : public FrameReader {
 public:
  StackReader(const Interpreter& interpreter, NativeFrames& native, Address state)
      : interpreter_(interpreter), native_(native), state_(state) {}

  StackReading read(const Snapshot& taken) override;
  StackReading function_at(Address function) override { return native_.function_at(function); }
  /// For uvloop: where its frame lies on the stack. Any thread may call it.
  void set_run_frame(Address place) { run_frame_ = place.value; }

 private:
  /// Native frames, each with the stack pointer of its caller.
  struct Unwound {
    trace::Stack frames;
    std::vector<Address> ends;
  };

  trace::Stack merge(const Snapshot& taken, const Unwound& native) const;

  const Interpreter& interpreter_;
  NativeFrames& native_;
  Address state_;
  std::atomic<std::uint64_t> run_frame_ = 0;
};

}  // namespace loopscope::probes::python
