#include "probes/process/core/core_process.hpp"

#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>

namespace loopscope::probes {
namespace {

/// Dumping a core wakes each thread, so one that slept shows a syscall that was interrupted.
bool was_interrupted(const cpu_registers& registers) {
  // ERESTARTSYS to ERESTART_RESTARTBLOCK, which only the kernel's own headers name.
  constexpr long first_restart = 512;
  constexpr long last_restart = 516;
  const long error = -static_cast<long>(registers.value[CPU_RESULT]);
  return cpu_syscall_number(&registers) >= 0 &&
         (error == EINTR || (error >= first_restart && error <= last_restart));
}

}  // namespace

bool CoreProcess::read(Address from, void* out, std::size_t size) const {
  if (core_.read(from, out, size)) return true;
  // It spans segments, or has pages that were left to their file.
  for (std::size_t done = 0, step = 0; done < size; done += step) {
    const Address at = from + done;
    step = std::min<std::size_t>(size - done, page_size - at.value % page_size);
    void* piece = static_cast<char*>(out) + done;
    if (!core_.read(at, piece, step) && !binaries_.read(at, piece, step)) return false;
  }
  return true;
}

std::vector<Mapping> CoreProcess::mappings() const {
  std::vector<Mapping> mappings = binaries_.mappings();
  if (const CoreFile::Segment* vdso = core_.segment_at(core_.auxiliary(AT_SYSINFO_EHDR)))
    mappings.push_back({.start = vdso->start, .end = vdso->end, .executable = true, .path = "[vdso]"});
  std::ranges::sort(mappings, {}, &Mapping::start);
  return mappings;
}

Descriptor CoreProcess::open_root() const {
  return Descriptor(::fcntl(binaries_.root().get(), F_DUPFD_CLOEXEC, 0));
}

std::vector<pid_t> CoreProcess::threads() const {
  std::vector<pid_t> ids;
  ids.reserve(core_.threads.size());
  for (const auto& [tid, registers] : core_.threads) ids.push_back(tid);
  return ids;
}

Address CoreProcess::stack_top(pid_t tid) const {
  const auto thread = core_.threads.find(tid);
  if (thread == core_.threads.end()) return {};
  // The kernel puts its random bytes above the main thread's frames. libc puts another's descriptor above
  // its.
  const Address top = tid == pid() ? core_.auxiliary(AT_RANDOM) : thread->second.thread_pointer;
  const Address aligned = top - top.value % word_size;
  return may_be_pointer(aligned) ? aligned : Address{};
}

cpu_registers CoreProcess::registers_of(pid_t tid) const {
  cpu_registers registers = core_.threads.at(tid).registers;
  recover_syscall(registers, [&](Address address) { return get<std::uint32_t>(address); });
  return registers;
}

std::optional<Sleep> CoreProcess::sleep_of(pid_t tid) {
  if (!core_.threads.contains(tid)) return std::nullopt;
  const cpu_registers registers = registers_of(tid);
  const auto& value = registers.value;
  return Sleep{was_interrupted(registers) ? cpu_syscall_number(&registers) : -1,
               {value[CPU_SYSCALL_ARGUMENT_1], value[CPU_SYSCALL_ARGUMENT_2], value[CPU_SYSCALL_ARGUMENT_3],
                value[CPU_SYSCALL_ARGUMENT_4], value[CPU_SYSCALL_ARGUMENT_5], value[CPU_SYSCALL_ARGUMENT_6]},
               {value[CPU_STACK_POINTER]},
               {value[CPU_PROGRAM_COUNTER]}};
}

}  // namespace loopscope::probes
