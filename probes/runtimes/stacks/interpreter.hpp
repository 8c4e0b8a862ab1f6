// Interpreters whose own frames cannot be read, so that a stack shows only the interpreter's native code.
#pragma once

#include "probes/runtimes/native_runtime.hpp"

namespace loopscope::probes {

/// The file that holds the process's interpreter, or null. Nothing in it is worth blaming.
const Module* find_interpreter(const Modules& modules);
/// Says what the stacks of such a process lack, and where to get it.
void note_interpreter(NativeRuntime& runtime);

}  // namespace loopscope::probes
