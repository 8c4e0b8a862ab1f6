#pragma once

#include <sys/syscall.h>

#include "probes/runtimes/runtime.hpp"
#include "tests/support/node.hpp"
#include "tests/support/process.hpp"

namespace loopscope::testing_support {

/// A real Node that sleeps under a frame of each of V8's tiers. The innermost is `inlinedLeaf`.
class SleepingNode {
 public:
  SleepingNode()
      : process_({{node(), "--allow-natives-syntax", "--sparkplug",
                   LOOPSCOPE_TESTS_DIR "/targets/asleep_in_every_tier.js"}}) {
    process_.wait_for_out("asleep");
    eventually(
        [&] {
          return (sleep_ = probes::sleep_of({pid(), pid()}).value_or(probes::Sleep{})).syscall == SYS_futex;
        },
        [] { return "Node to sleep"; });
  }

  pid_t pid() const { return process_.pid(); }

  /// Its runtime, as `memory` shows it.
  std::unique_ptr<probes::Runtime> recognise(std::unique_ptr<probes::Memory> memory) const {
    return probes::recognise({pid(), std::move(memory), std::make_unique<probes::Modules>(pid())});
  }

  probes::Snapshot take_snapshot(const probes::Memory& memory, const loop_addresses& addresses) const {
    cpu_registers registers{};
    registers.value[CPU_STACK_POINTER] = sleep_.stack_pointer.value;
    registers.value[CPU_PROGRAM_COUNTER] = sleep_.program_counter.value;
    return probes::take_snapshot(memory, addresses, registers);
  }

 private:
  Process process_;
  probes::Sleep sleep_;
};

}  // namespace loopscope::testing_support
