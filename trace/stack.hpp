// Tells the functions of stacks apart, and keeps stacks of any depth short without losing either end.
#pragma once

#include <span>
#include <unordered_map>

#include "trace/event.hpp"

namespace loopscope::trace {

/// The placeholder for frames that are missing from a stack.
inline Frame cut_placeholder() { return {.function = "(frames left out)"}; }

/// These two are the innermost frame, for time that belongs to no real function.
inline Frame gc_placeholder() { return {.function = "(garbage collection)"}; }
inline Frame no_stack_placeholder() { return {.function = "(no stack)"}; }

/// The outermost frame of the stack of a thread that keeps the loop from the GIL.
inline Frame gil_placeholder() { return {.function = "(waiting for the GIL)"}; }

/// Stands for the code of a module that is outside its functions, and runs as it is loaded.
inline constexpr std::string_view top_level_name = "(top level)";

/// The same for every frame of one function.
Frame function_of(const Frame& frame);

/// Hashes and compares frames by their function, so that looking one up makes no copy of it.
struct SameFunction {
  bool same_line = false;  ///< tells its lines apart too

  std::size_t operator()(const Frame& frame) const;
  bool operator()(const Frame& one, const Frame& other) const;
};

template <class T>
using ByFunction = std::unordered_map<Frame, T, SameFunction, SameFunction>;

/// Whether it is in generated code with no source map, on a line that is too long to say where.
bool is_minified(const Frame& frame);
/// Such as "/srv/app/jobs.js:5", with the column too in minified code.
std::string place_text(const Frame& frame);

/// A function of the language itself, which has no source file.
bool is_builtin(const Frame& frame);

/// Whether its time goes to its caller, as in a language's own profiler: a builtin, or the runtime's native
/// code.
bool counts_as_caller(const Frame& frame);

/// In a stack of native code alone, whether the frame may stand for its callees. A stripped library's private
/// function is known only by its offset, and its caller says more.
bool has_native_name(const Frame& frame);

/// Where a function, or a cycle of up to 16, follows itself three times or more, only the innermost round is
/// kept, and flagged as recursive. No function leaves the stack altogether, so their total times still hold.
Stack fold_recursion(Stack stack);

/// At most `most` frames: those at both ends, with a placeholder for any between.
Stack both_ends(std::span<const Frame> stack, std::size_t most);

}  // namespace loopscope::trace
