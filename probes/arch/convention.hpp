// The CPU's calling convention: how frames are laid out, and how the kernel hands over a thread's registers.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "probes/arch/code.hpp"

namespace loopscope::probes {

/// What a call leaves below its caller's stack pointer, in bytes.
struct CallConvention {
  /// By the call itself. If nothing, the return address stays in a register until the callee saves it.
  std::uint64_t pushed = 0;
  /// How far down the return address is sought.
  std::uint64_t return_area = 0;
  /// Right after what is pushed, any callee saves registers of its caller's here, and has no locals.
  std::uint64_t saved_registers = 0;
};
extern const CallConvention call_convention;

/// How to get from a frame to its caller's. The places count from the caller's stack pointer.
struct UnwindRule {
  cpu_register base = CPU_STACK_POINTER;
  std::int64_t caller_stack_pointer = 0;             ///< from `base`
  std::optional<std::int64_t> saved_frame_pointer;   ///< empty if unchanged
  std::optional<std::int64_t> saved_return_address;  ///< empty while it is in a register
  bool is_outermost = false;
};

/// For a function that has not touched the stack yet.
UnwindRule rule_at_entry();
/// For the kernel's own functions, whose tables are in no file.
UnwindRule rule_in_vdso();
/// The stack pointer of a function, from where a callee of it keeps its return address.
Address caller_stack_pointer(Address return_slot, Address word_below, const FrameShape& caller);

struct ThreadRegisters {
  cpu_registers registers{};
  Address thread_pointer;
};

/// From the kernel's NT_PRSTATUS set, as ptrace and a core give it. Empty if it is too short.
std::optional<ThreadRegisters> decode_registers(std::span<const std::byte> set);

using CodeReader = std::function<std::optional<std::uint32_t>(Address)>;
/// Adds what that set leaves out of the syscall that a stop has interrupted. An argument that is lost is -1.
void recover_syscall(cpu_registers& registers, const CodeReader& read_code);

/// The kernel's ERESTARTNOHAND: the syscall is made again, unless a signal's handler is about to run.
inline constexpr long restart_unless_handled = 514;
/// Has a thread that is stopped under ptrace make its syscall again, where the CPU allows that.
void restart_failed_syscall(pid_t tid);

}  // namespace loopscope::probes
