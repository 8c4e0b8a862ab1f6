#pragma once

#include "probes/runtimes/stacks/native_frames.hpp"
#include "probes/runtimes/v8/frames.hpp"

namespace loopscope::probes::v8 {

/// Names the frames of a thread that runs V8, native and JavaScript merged.
class StackReader final : public FrameReader {
 public:
  /// `javascript` is null for a V8 whose frames cannot be read.
  StackReader(NativeFrames& native, Frames* javascript) : native_(native), javascript_(javascript) {}

  StackReading read(const Snapshot& taken) override;
  /// By its SharedFunctionInfo.
  StackReading function_at(Address function) override;

 private:
  NativeFrames& native_;
  Frames* javascript_;
};

}  // namespace loopscope::probes::v8
