// The list of CPUs. Each has a folder, named as uname names it, with a cpu.h and the functions that code.hpp
// and convention.hpp declare.
#pragma once

#if defined(__x86_64__)
#include "probes/arch/x86_64/cpu.h"
#elif defined(__aarch64__)
#include "probes/arch/aarch64/cpu.h"
#else
#error "loopscope has no folder in probes/arch for this CPU"
#endif

/// Whether the thread is in a poll that may sleep, by its own registers.
static inline bool cpu_is_waiting_poll(const struct cpu_registers* registers, long syscall) {
  return syscall == __NR_epoll_pwait2 ||
         (cpu_is_epoll_wait(syscall) && (__s32)registers->value[CPU_SYSCALL_ARGUMENT_4] != 0);
}
