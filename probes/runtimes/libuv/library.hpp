#pragma once

#include "probes/process/thread_stack.hpp"
#include "probes/runtimes/libuv/run_function.hpp"
#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes::libuv {

/// libuv as one process has loaded it.
class Library {
 public:
  Library(Runtime& runtime, const Module& module);

  Runtime& runtime() const { return runtime_; }
  pid_t pid() const { return runtime_.pid(); }
  const Memory& memory() const { return runtime_.memory(); }
  Modules& modules() const { return runtime_.modules(); }
  const Module& module() const { return module_; }
  const Internals& internals() const { return internals_; }
  const RunFunction& run() const { return run_; }

  /// Null for an item that was not found.
  Address locate(const Internals::Item& item) const {
    return item ? module_.locate(item->address) : Address{};
  }
  /// Null until the program has asked for it.
  Address default_loop() const;
  bool is_loop(Address candidate) const;
  /// Where the thread's outermost uv_run keeps the return address of the call that it is making. That one
  /// word tells the phase for as long as uv_run runs. Null when uv_run is not on the stack.
  Address find_phase_slot(const StackBase& stack) const;
  /// The part of the stack where the phase keeps its place in its list of callbacks, and no callback writes.
  std::pair<Address, Address> dispatch_frames(Address phase_slot, trace::Phase phase) const;
  /// The loop that the uv_run of this slot is running.
  Address find_running_loop(const StackBase& stack, Address phase_slot) const;

 private:
  Runtime& runtime_;
  const Module& module_;
  Internals internals_;
  RunFunction run_;
  std::array<std::uint64_t, trace::phase_names.size()> phase_frame_sizes_{};
};

}  // namespace loopscope::probes::libuv
