#include "probes/runtimes/libuv/library.hpp"

#include <set>

#include "probes/runtimes/libuv/layout.h"

namespace loopscope::probes::libuv {

Binary::Binary(const ElfFile& elf) : internals(find_internals(elf)), run(elf, internals) {
  for (const auto& [phase, function] : internals.phase_functions())
    phase_frame_sizes.at(static_cast<std::size_t>(phase)) = elf.code(function).frame_size();
}

Library::Library(NativeRuntime& runtime, Embedder& embedder, const Module& module)
    : runtime_(runtime), embedder_(embedder), module_(module), binary_(module.elf->derived<Binary>()) {}

std::pair<Address, Address> Library::dispatch_frames(Address phase_slot, trace::Phase phase) const {
  // The poll keeps its place in registers, which libuv's own handlers save before they call back.
  const std::uint64_t below = binary_.phase_frame_sizes.at(static_cast<std::size_t>(phase)) +
                              (phase == trace::Phase::poll ? saved_registers_size() : 0);
  return {phase_slot - below, phase_slot + run().code().frame_size()};
}

Address Library::default_loop() const {
  const auto pointer = internals().default_loop_pointer;
  return pointer ? memory().pointer(module_.locate(*pointer)) : Address{};
}

bool Library::is_loop(Address candidate) const {
  const Address wakeup = candidate + LOOP_POOL_WAKEUP;
  return may_be_pointer(candidate) && memory().pointer(wakeup + HANDLE_LOOP) == candidate &&
         memory().get<int>(wakeup + HANDLE_TYPE) == HANDLE_TYPE_ASYNC &&
         memory().get<int>(candidate + LOOP_BACKEND_FD).value_or(-1) >= 0;
}

Address Library::find_phase_slot(const StackBase& stack) const {
  const std::size_t frame_words = run().code().frame_size() / word_size;
  for (std::size_t caller = stack.words.size(); caller-- > frame_words;) {
    const std::size_t slot = caller - frame_words;
    if (!run().returns_to(stack.words[slot].value - module_.bias)) continue;
    // A dead frame is seldom whole.
    if (!modules().find(stack.words[caller])) continue;
    if (embedder_.runs_private_loop(modules().name_at(stack.words[caller]))) continue;
    return stack.address_of(slot);
  }
  return {};
}

Address Library::find_running_loop(const StackBase& stack, Address phase_slot) const {
  constexpr std::size_t max_candidates = 512;
  // uv_run keeps the loop in a register, which some function that it has called will have saved.
  const std::size_t frame_end = (phase_slot - stack.start + run().code().frame_size()) / word_size;
  std::set<Address> tried;
  for (std::size_t index = frame_end; index-- > 0 && tried.size() < max_candidates;) {
    const Address word = stack.words[index];
    if (may_be_pointer(word) && tried.insert(word).second && is_loop(word)) return word;
  }
  return {};
}

}  // namespace loopscope::probes::libuv
