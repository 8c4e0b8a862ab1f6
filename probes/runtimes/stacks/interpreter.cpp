#include "probes/runtimes/stacks/interpreter.hpp"

#include <fmt/core.h>

namespace loopscope::probes {
namespace {

struct Interpreter {
  std::string_view symbol;
  std::string_view language;
  std::string_view profiler;
};

/// Each symbol is exported, and belongs to the interpreter's own main program.
constexpr std::array interpreters{Interpreter{"Py_RunMain", "Python", "py-spy"},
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
    runtime.note_once(fmt::format(
        "Stacks of process {0} show the {1} interpreter's native code. For the {1} functions, run {2} on it.",
        runtime.process().pid(), each.language, each.profiler));
  }
}

}  // namespace loopscope::probes
