// arm64's registers and syscall numbers, for the eBPF programs and the tracer alike.
#pragma once

#include <asm/unistd.h>
#include <linux/elf-em.h>
#include <linux/types.h>
#include <stdbool.h>

#define CPU_NAME "arm64"
#define CPU_ELF_MACHINE EM_AARCH64

/// Each value is the register's place in the kernel's struct pt_regs. ptrace gives those up to the flags.
enum cpu_register {
  CPU_X0 = 0,
  CPU_X1,
  CPU_X2,
  CPU_X3,
  CPU_X4,
  CPU_X5,
  CPU_X8 = 8,    ///< the number of a syscall
  CPU_X18 = 18,  ///< the last that a call may overwrite, but for the link register
  CPU_X26 = 26,
  CPU_X29 = 29,
  CPU_X30,
  CPU_SP,
  CPU_PC,
  CPU_FLAGS,
  CPU_ORIGINAL_X0,
  CPU_SYSCALL_NUMBER,  ///< in its lower half
  CPU_REGISTER_COUNT,

  CPU_PROGRAM_COUNTER = CPU_PC,
  CPU_STACK_POINTER = CPU_SP,
  CPU_FRAME_POINTER = CPU_X29,
  CPU_RESULT = CPU_X0,
  CPU_ARGUMENT_1 = CPU_X0,
  CPU_ARGUMENT_2 = CPU_X1,
  CPU_ARGUMENT_3 = CPU_X2,
  CPU_ARGUMENT_4 = CPU_X3,
  CPU_SYSCALL_ARGUMENT_1 = CPU_ORIGINAL_X0,
  CPU_SYSCALL_ARGUMENT_2 = CPU_X1,
  CPU_SYSCALL_ARGUMENT_3 = CPU_X2,
  CPU_SYSCALL_ARGUMENT_4 = CPU_X3,
  CPU_SYSCALL_ARGUMENT_5 = CPU_X4,
  CPU_SYSCALL_ARGUMENT_6 = CPU_X5,
  CPU_V8_ROOT = CPU_X26,
};

/// How far into the isolate CPU_V8_ROOT points.
enum { CPU_V8_ROOT_BIAS = 256 };

/// The numbers that DWARF gives to the registers that unwinding needs.
enum { CPU_DWARF_FRAME_POINTER = 29, CPU_DWARF_STACK_POINTER = 31 };

/// A process gets higher addresses only if it asks for them. A kernel is built for pages of 4, 16 or 64 KB.
enum { CPU_ADDRESS_BITS = 48, CPU_LARGEST_PAGE = 65536 };

/// What a frame pointer points to.
struct cpu_frame_record {
  __u64 caller_frame;
  __u64 return_address;
};

/// Of struct epoll_event.
enum { CPU_EPOLL_EVENT_DATA = 8, CPU_EPOLL_EVENT_SIZE = 16 };

/// Of pthread_mutex_t. musl's has 40 bytes.
enum { CPU_GLIBC_MUTEX_SIZE = 48 };

/// Offsets in the struct pthread of musl 1.2.2 and later.
enum { CPU_MUSL_THREAD_PREVIOUS = 8, CPU_MUSL_THREAD_NEXT = 16, CPU_MUSL_THREAD_ID = 32 };
/// How far from the end of its stack's mapping that struct is sought. Thread-local variables lie between.
enum { CPU_MUSL_THREAD_REACH = 16384 };

/// The note in a core that holds the thread pointer: NT_ARM_TLS.
enum { CPU_THREAD_POINTER_NOTE = 0x401 };

/// How a USDT note spells a function's first three arguments.
#define CPU_USDT_ARGUMENTS "8@x0 8@x1 8@x2"

struct cpu_registers {
  __u64 value[CPU_REGISTER_COUNT];
};

/// A return address without the signature that pointer authentication puts in its upper bits.
static inline __u64 cpu_code_address(__u64 word) { return word & ((1ULL << CPU_ADDRESS_BITS) - 1); }

/// Where a function that has not saved its return address will return to. Zero if that is not known.
static inline __u64 cpu_link_address(const struct cpu_registers* registers) {
  return cpu_code_address(registers->value[CPU_X30]);
}

/// Negative outside any syscall.
static inline long cpu_syscall_number(const struct cpu_registers* registers) {
  // The verifier refuses a read that spans two fields of pt_regs.
  typedef __s32 __attribute__((may_alias)) half;  // NOLINT(modernize-use-using)
  return *(const half*)&registers->value[CPU_SYSCALL_NUMBER];
}

static inline bool cpu_is_epoll_wait(long syscall) {
  return syscall == __NR_epoll_pwait || syscall == __NR_epoll_pwait2;
}

/// Whether the syscall makes an event loop or a thread, or polls a loop.
static inline bool cpu_is_loop_setup(long syscall) {
  return syscall == __NR_epoll_create1 || syscall == __NR_clone || syscall == __NR_clone3 ||
         cpu_is_epoll_wait(syscall);
}

/// Whether a thread asleep in the syscall waits for another thread or a signal, as an idle helper does.
static inline bool cpu_is_parked(long syscall) {
  return syscall == __NR_futex || syscall == __NR_rt_sigtimedwait || syscall == __NR_rt_sigsuspend ||
         cpu_is_epoll_wait(syscall);
}

/// Whether the syscall makes a process, or waits for one.
static inline bool cpu_is_process_setup(long syscall, __u64 first_argument) {
  const __u64 clone_thread = 0x10000;
  return syscall == __NR_wait4 || (syscall == __NR_clone && (first_argument & clone_thread) == 0);
}
