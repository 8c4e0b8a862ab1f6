#pragma once

#include "probes/libuv/run_function.hpp"
#include "probes/target/memory.hpp"
#include "probes/target/modules.hpp"
#include "probes/target/thread_stack.hpp"

namespace loopscope::probes::libuv {

/// libuv as one process has loaded it.
class Library {
 public:
  Library(pid_t pid, std::unique_ptr<Modules> modules, const Module& module);

  pid_t pid() const { return pid_; }
  const Memory& memory() const { return memory_; }
  Modules& modules() const { return *modules_; }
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
  /// The loop that the uv_run of this slot is running.
  Address find_running_loop(const StackBase& stack, Address phase_slot) const;

 private:
  pid_t pid_;
  ProcessMemory memory_;
  std::unique_ptr<Modules> modules_;
  const Module& module_;
  Internals internals_;
  RunFunction run_;
};

}  // namespace loopscope::probes::libuv
