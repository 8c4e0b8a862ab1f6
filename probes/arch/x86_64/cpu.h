// x86-64's registers and syscall numbers, for the eBPF programs and the tracer alike.
#pragma once

#include <asm/unistd_64.h>
#include <linux/elf-em.h>
#include <linux/types.h>
#include <stdbool.h>

#define CPU_NAME "x86-64"
#define CPU_ELF_MACHINE EM_X86_64

/// Each value is the register's place in the kernel's struct pt_regs, and in ptrace's user_regs_struct.
enum cpu_register {
  CPU_R15,
  CPU_R14,
  CPU_R13,
  CPU_R12,
  CPU_RBP,
  CPU_RBX,
  CPU_R11,
  CPU_R10,
  CPU_R9,
  CPU_R8,
  CPU_RAX,
  CPU_RCX,
  CPU_RDX,
  CPU_RSI,
  CPU_RDI,
  CPU_SYSCALL_NUMBER,
  CPU_RIP,
  CPU_CS,
  CPU_FLAGS,
  CPU_RSP,
  CPU_REGISTER_COUNT,

  CPU_PROGRAM_COUNTER = CPU_RIP,
  CPU_STACK_POINTER = CPU_RSP,
  CPU_FRAME_POINTER = CPU_RBP,
  CPU_RESULT = CPU_RAX,
  CPU_ARGUMENT_1 = CPU_RDI,
  CPU_ARGUMENT_2 = CPU_RSI,
  CPU_ARGUMENT_3 = CPU_RDX,
  CPU_ARGUMENT_4 = CPU_RCX,
  CPU_SYSCALL_ARGUMENT_1 = CPU_RDI,
  CPU_SYSCALL_ARGUMENT_2 = CPU_RSI,
  CPU_SYSCALL_ARGUMENT_3 = CPU_RDX,
  CPU_SYSCALL_ARGUMENT_4 = CPU_R10,
  CPU_SYSCALL_ARGUMENT_5 = CPU_R8,
  CPU_SYSCALL_ARGUMENT_6 = CPU_R9,
  CPU_V8_ROOT = CPU_R13,
};

/// How far into the isolate CPU_V8_ROOT points.
enum { CPU_V8_ROOT_BIAS = 128 };

/// The numbers that DWARF gives to the registers that unwinding needs.
enum { CPU_DWARF_FRAME_POINTER = 6, CPU_DWARF_STACK_POINTER = 7 };

/// A process gets higher addresses only if it asks for them.
enum { CPU_ADDRESS_BITS = 47, CPU_LARGEST_PAGE = 4096 };

/// What a frame pointer points to.
struct cpu_frame_record {
  __u64 caller_frame;
  __u64 return_address;
};

/// Of struct epoll_event, which only this CPU packs.
enum { CPU_EPOLL_EVENT_DATA = 4, CPU_EPOLL_EVENT_SIZE = 12 };

/// Of pthread_mutex_t. musl's is the same.
enum { CPU_GLIBC_MUTEX_SIZE = 40 };

/// Offsets in the struct pthread of musl 1.2.2 and later.
enum { CPU_MUSL_THREAD_PREVIOUS = 16, CPU_MUSL_THREAD_NEXT = 24, CPU_MUSL_THREAD_ID = 48 };
/// How far from the end of its stack's mapping that struct is sought.
enum { CPU_MUSL_THREAD_REACH = 4096 };

/// A core has the thread pointer among the registers, and no note of its own for it.
enum { CPU_THREAD_POINTER_NOTE = 0 };

/// How a USDT note spells a function's first three arguments.
#define CPU_USDT_ARGUMENTS "8@%rdi 8@%rsi 8@%rdx"

struct cpu_registers {
  __u64 value[CPU_REGISTER_COUNT];
};

/// A return address as the stack holds it is the address itself.
static inline __u64 cpu_code_address(__u64 word) { return word; }

/// Zero, since no register holds a return address.
static inline __u64 cpu_link_address(const struct cpu_registers* registers) {
  (void)registers;
  return 0;
}

/// Negative outside any syscall.
static inline long cpu_syscall_number(const struct cpu_registers* registers) {
  return (long)registers->value[CPU_SYSCALL_NUMBER];
}

static inline bool cpu_is_epoll_wait(long syscall) {
  return syscall == __NR_epoll_wait || syscall == __NR_epoll_pwait || syscall == __NR_epoll_pwait2;
}

/// Whether the syscall makes an event loop or a thread, or polls a loop.
static inline bool cpu_is_loop_setup(long syscall) {
  return syscall == __NR_epoll_create || syscall == __NR_epoll_create1 || syscall == __NR_clone ||
         syscall == __NR_clone3 || cpu_is_epoll_wait(syscall);
}

/// Whether a thread asleep in the syscall waits for another thread or a signal, as an idle helper does.
static inline bool cpu_is_parked(long syscall) {
  return syscall == __NR_futex || syscall == __NR_rt_sigtimedwait || syscall == __NR_rt_sigsuspend ||
         syscall == __NR_pause || cpu_is_epoll_wait(syscall);
}

/// Whether the syscall makes a process, or waits for one.
static inline bool cpu_is_process_setup(long syscall, __u64 first_argument) {
  const __u64 clone_thread = 0x10000;
  return syscall == __NR_fork || syscall == __NR_vfork || syscall == __NR_wait4 ||
         (syscall == __NR_clone && (first_argument & clone_thread) == 0);
}
