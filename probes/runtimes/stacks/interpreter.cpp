#include "probes/runtimes/stacks/interpreter.hpp"

#include <fmt/core.h>

namespace loopscope::probes {
namespace {

struct Interpreter {
  std::string_view symbol;
  std::string_view language;
  std::string_view profiler;
  std::string_view limit;  ///< on when its own frames are read
};

/// Each symbol is exported, and belongs to the interpreter's own main program.
constexpr std::array interpreters{
    Interpreter{"Py_RunMain", "Python", "py-spy",
                " Python's functions, lines, tasks and executor are read only in a program that uses "
                "asyncio, on a CPython from 3.11 to 3.14 that has a GIL."},
    Interpreter{"ruby_run_node", "Ruby", "rbspy"}};

}  // namespace

const Module* find_interpreter(const Modules& modules) {
  for (const Interpreter& each : interpreters) {
    if (const Module* module = modules.defining(each.symbol)) return module;
  }
  return nullptr;
}

void note_interpreter(NativeRuntime& runtime) {
  for (const Interpreter& each : interpreters) {
    if (runtime.modules().defining(each.symbol) == nullptr) continue;
    runtime.note_once(
        fmt::format("Stacks of process {0} show the {1} interpreter's native code.{3} For the {1} functions, "
                    "run {2} on it.",
                    runtime.process().pid(), each.language, each.profiler, each.limit));
  }
}

}  // namespace loopscope::probes
