// Lets one walk of the target's memory be compiled both into the eBPF programs and into the tracer.
#pragma once

#include <linux/types.h>

#ifdef __cplusplus

#include "probes/process/memory.hpp"

#define SHARED inline
#define SHARED_ONCE inline
using target_memory = const loopscope::probes::Memory*;

SHARED bool target_read(target_memory memory, __u64 address, void* out, __u32 size) {
  return memory->read({address}, out, size);
}

SHARED void copy_bytes(void* to, const void* from, __u32 size) { __builtin_memcpy(to, from, size); }

#define FORGET_RANGE(variable) static_cast<void>(variable)

#else

#include <bpf/bpf_helpers.h>
#include <stdbool.h>

#define SHARED static __always_inline
/// The verifier checks such a function once, and not at each call.
#define SHARED_ONCE __noinline
/// An eBPF program reads the process that it interrupted, so this carries nothing.
typedef int target_memory;
#define THIS_PROCESS 0

SHARED bool target_read(target_memory memory, __u64 address, void* out, __u32 size) {
  // Were it unused, the compiler would pass a stale register for it, which the verifier refuses.
  asm volatile("" : : "r"(memory));
  return bpf_probe_read_user(out, size, (const void*)address) == 0;  // NOLINT(performance-no-int-to-ptr)
}

SHARED void copy_bytes(void* to, const void* from, __u32 size) { bpf_probe_read_kernel(to, size, from); }

/// Keeps the compiler from dropping a check that it can prove needless, and the verifier cannot.
#define FORGET_RANGE(variable) asm volatile("" : "+r"(variable))

#endif

/// Zero when unreadable.
SHARED __u64 target_word(target_memory memory, __u64 address) {
  __u64 value = 0;
  target_read(memory, address, &value, sizeof value);
  return value;
}

SHARED __u32 target_u32(target_memory memory, __u64 address) {
  __u32 value = 0;
  target_read(memory, address, &value, sizeof value);
  return value;
}

/// A place in a table of 2^`bits` entries.
SHARED __u64 hash_slot(__u64 key, int bits) {
  const __u64 golden_ratio = 0x9e3779b97f4a7c15;
  return key * golden_ratio >> (64 - bits);
}
