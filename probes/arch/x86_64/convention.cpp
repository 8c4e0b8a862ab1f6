#include "probes/arch/convention.hpp"

#include <sys/ptrace.h>
#include <sys/user.h>

#include <cstring>

namespace loopscope::probes {

const CallConvention call_convention{
    .pushed = word_size, .return_area = word_size, .saved_registers = 4 * word_size};

UnwindRule rule_at_entry() { return {CPU_STACK_POINTER, word_size, {}, -std::int64_t{word_size}}; }

/// They keep a frame pointer.
UnwindRule rule_in_vdso() {
  constexpr std::int64_t record = sizeof(cpu_frame_record);
  return {CPU_FRAME_POINTER, record, -record, -std::int64_t{word_size}};
}

Address caller_stack_pointer(Address return_slot, Address /*word_below*/, const FrameShape& /*caller*/) {
  return return_slot + word_size;
}

std::optional<ThreadRegisters> decode_registers(std::span<const std::byte> set) {
  user_regs_struct all{};
  if (set.size() < sizeof all) return std::nullopt;
  std::memcpy(&all, set.data(), sizeof all);
  ThreadRegisters thread{.thread_pointer = {all.fs_base}};
  static_assert(sizeof thread.registers <= sizeof all);
  std::memcpy(&thread.registers, &all, sizeof thread.registers);
  return thread;
}

/// The set has all of it.
void recover_syscall(cpu_registers& /*registers*/, const CodeReader& /*read_code*/) {}

void restart_failed_syscall(pid_t tid) {
  ::ptrace(PTRACE_POKEUSER, tid, CPU_RESULT * sizeof(long), -restart_unless_handled);
}

}  // namespace loopscope::probes
