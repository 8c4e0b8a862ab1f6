#pragma once

#include "probes/stacks/native_frames.hpp"
#include "probes/v8/frames.hpp"

namespace loopscope::probes {

/// Names a snapshot's frames, native and JavaScript merged. `javascript` is null where there is none.
/// The sample's weight is left for the caller.
trace::StackSample read_stack(const snapshot& taken, NativeFrames& native, v8::Frames* javascript);

}  // namespace loopscope::probes
