#include "probes/arch/convention.hpp"

#include <sys/user.h>

#include <cstring>

namespace loopscope::probes {

/// GCC keeps a frame's record below its locals, so this is the largest frame whose record is found.
const CallConvention call_convention{.return_area = 512};

UnwindRule rule_at_entry() { return {}; }

/// Its clock functions call no other.
UnwindRule rule_in_vdso() { return rule_at_entry(); }

Address caller_stack_pointer(Address /*return_slot*/, Address word_below, const FrameShape& caller) {
  return word_below - (caller.frame_pointer({}) - Address{});
}

std::optional<ThreadRegisters> decode_registers(std::span<const std::byte> set) {
  if (set.size() < sizeof(user_regs_struct)) return std::nullopt;
  ThreadRegisters thread;
  static_assert(sizeof(user_regs_struct) == CPU_ORIGINAL_X0 * word_size);
  std::memcpy(&thread.registers, set.data(), sizeof(user_regs_struct));
  return thread;
}

/// Before it stops a thread, the kernel forgets its syscall. If that is to be restarted, it also moves the
/// thread back to the instruction, with its first argument in place. Otherwise the result has replaced that.
void recover_syscall(cpu_registers& registers, const CodeReader& read_code) {
  constexpr std::uint32_t supervisor_call = 0xd4000001;
  constexpr std::uint64_t unknown = ~std::uint64_t{0};
  auto& value = registers.value;
  const Address at{value[CPU_PC]};
  value[CPU_SYSCALL_NUMBER] = value[CPU_ORIGINAL_X0] = unknown;
  if (read_code(at) == supervisor_call) {
    value[CPU_SYSCALL_NUMBER] = value[CPU_X8];
    value[CPU_ORIGINAL_X0] = value[CPU_X0];
    value[CPU_RESULT] = static_cast<std::uint64_t>(-restart_unless_handled);
  } else if (read_code(at - sizeof supervisor_call) == supervisor_call) {
    value[CPU_SYSCALL_NUMBER] = value[CPU_X8];
  }
}

/// The first argument is gone, so the program gets EINTR, as it does after SIGSTOP and SIGCONT.
void restart_failed_syscall(pid_t /*tid*/) {}

}  // namespace loopscope::probes
