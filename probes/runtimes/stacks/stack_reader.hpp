#pragma once

#include "probes/runtimes/stacks/native_frames.hpp"
#include "probes/runtimes/stacks/stack_reading.hpp"
#include "probes/runtimes/v8/frames.hpp"

namespace loopscope::probes {

/// Names a snapshot's frames, native and JavaScript merged. `javascript` is null where there is none.
StackReading read_stack(const Snapshot& taken, NativeFrames& native, v8::Frames* javascript);

}  // namespace loopscope::probes
