#include "probes/arch/convention.hpp"

#include <sys/ptrace.h>
#include <sys/user.h>

#include <cstring>

namespace loopscope::probes {

UnwindRule rule_by_frame_pointer() {
  constexpr std::int64_t record = sizeof(cpu_frame_record);
  return {CPU_FRAME_POINTER, record, -record};
}

UnwindRule rule_at_entry() { return {CPU_STACK_POINTER, word_size}; }

Address return_slot_of(Address caller_stack_pointer) { return caller_stack_pointer - word_size; }

Address stack_pointer_of(Address return_slot) { return return_slot + word_size; }

Address frame_pointer_of(Address stack_pointer, std::uint64_t frame_size) {
  return stack_pointer + frame_size - sizeof(cpu_frame_record);
}

std::uint64_t saved_registers_size() { return 4 * word_size; }

std::optional<ThreadRegisters> decode_registers(std::span<const std::byte> set) {
  user_regs_struct all{};
  if (set.size() < sizeof all) return std::nullopt;
  std::memcpy(&all, set.data(), sizeof all);
  ThreadRegisters thread{.thread_pointer = {all.fs_base}};
  static_assert(sizeof thread.registers <= sizeof all);
  std::memcpy(&thread.registers, &all, sizeof thread.registers);
  return thread;
}

void set_syscall_result(pid_t tid, long result) {
  ::ptrace(PTRACE_POKEUSER, tid, CPU_RESULT * sizeof(long), result);
}

}  // namespace loopscope::probes
