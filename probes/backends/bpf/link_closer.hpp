// The kernel takes tens of milliseconds to close a link of uprobes, and longer with each process that runs
// its file.
#pragma once

#include "trace/descriptor.hpp"

namespace loopscope::probes::bpf {

/// On other threads.
void close_in_background(Descriptor link);
/// Call it before the program exits, which would wait for every link. If many are still open after a moment,
/// it leaves them to a child, which does nothing but close them.
void finish_closing();

}  // namespace loopscope::probes::bpf
