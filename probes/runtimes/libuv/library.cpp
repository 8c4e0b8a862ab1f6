#include "probes/runtimes/libuv/library.hpp"

#include "probes/runtimes/libuv/layout.h"

namespace loopscope::probes::libuv {

Binary::Binary(const ElfFile& elf)
    : internals(find_internals(elf)), run(elf, internals), run_shape(run.code().frame_shape()) {
  for (const auto& [phase, function] : internals.phase_functions())
    phase_shapes.at(static_cast<std::size_t>(phase)) = elf.code(function).frame_shape();
}

Library::Library(NativeRuntime& runtime, Embedder& embedder, const Module& module)
    : runtime_(runtime), embedder_(embedder), module_(module), binary_(module.elf->derived<Binary>()) {}

Address Library::default_loop() const {
  const auto pointer = internals().default_loop_pointer;
  return pointer ? memory().pointer(module_.locate(*pointer)) : Address{};
}

bool Library::is_loop(Address candidate) const {
  const Address wakeup = candidate + internals().in_loop(LOOP_POOL_WAKEUP);
  return may_be_pointer(candidate) && memory().pointer(wakeup + HANDLE_LOOP) == candidate &&
         memory().get<int>(wakeup + HANDLE_TYPE) == HANDLE_TYPE_ASYNC &&
         memory().get<int>(candidate + LOOP_BACKEND_FD).value_or(-1) >= 0;
}

}  // namespace loopscope::probes::libuv
