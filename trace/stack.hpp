// Keeps stacks of any depth short, without losing either end.
#pragma once

#include <span>

#include "trace/event.hpp"

namespace loopscope::trace {

/// Stands where frames are missing from a stack.
inline Frame cut_marker() { return {.function = "(frames left out)"}; }

/// The same for every frame of one function.
Frame function_of(const Frame& frame);

/// Where a function, or a cycle of up to 16, follows itself three times or more, only the innermost round is
/// kept, and marked as recursive. No function leaves the stack altogether, so their total times still hold.
Stack fold_recursion(Stack stack);

/// At most `most` frames: those at both ends, with a marker for any between.
Stack both_ends(std::span<const Frame> stack, std::size_t most);

}  // namespace loopscope::trace
