// The CPU's calling convention: how frames are laid out, and how the kernel hands over a thread's registers.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <span>

#include "probes/arch/address.hpp"
#include "probes/arch/cpu.h"

namespace loopscope::probes {

/// How to get from a frame to its caller's.
struct UnwindRule {
  cpu_register base = CPU_STACK_POINTER;
  std::int64_t caller_stack_pointer = 0;            ///< from `base`
  std::optional<std::int64_t> saved_frame_pointer;  ///< from the caller's stack pointer; empty if unchanged
  bool is_outermost = false;
};

/// For code that keeps a frame pointer, and for a function that has not touched the stack yet.
UnwindRule rule_by_frame_pointer();
UnwindRule rule_at_entry();
/// Where a call leaves its return address, and back.
Address return_slot_of(Address caller_stack_pointer);
Address stack_pointer_of(Address return_slot);
/// The frame pointer of a function whose prologue has taken `frame_size` bytes, as Code::frame_size counts.
Address frame_pointer_of(Address stack_pointer, std::uint64_t frame_size);
/// The top of a callee's frame, where it saves the registers that hold its caller's variables.
std::uint64_t saved_registers_size();

struct ThreadRegisters {
  cpu_registers registers{};
  Address thread_pointer;
};

/// From the kernel's NT_PRSTATUS set, as ptrace and a core give it. Empty if it is too short.
std::optional<ThreadRegisters> decode_registers(std::span<const std::byte> set);
/// Changes what the syscall of a thread that is stopped under ptrace returns.
void set_syscall_result(pid_t tid, long result);

}  // namespace loopscope::probes
