#pragma once

#include "probes/runtimes/node/tick_queue.h"
#include "probes/runtimes/stacks/snapshot.hpp"
#include "probes/runtimes/v8/heap.hpp"

namespace loopscope::probes::node {

/// For a thread that stands still between two ticks: the SharedFunctionInfo of the tick that is next, or of
/// the one that has just been taken from the queue. It is no object if neither is found.
v8::Value callback_of_next_tick(const v8::Heap& heap, const tick_queue_route& route, const Snapshot& taken);

}  // namespace loopscope::probes::node
