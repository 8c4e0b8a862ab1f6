// All that loopcore knows of CPUs. On any other it runs as well, but cannot be traced by its markers.
#pragma once

#include <cstdint>

// LOOPCORE_PIN keeps a value in the register of a function's first, second or third argument.
#if defined(__x86_64__)
#define LOOPCORE_REGISTER_1 "rdi"
#define LOOPCORE_REGISTER_2 "rsi"
#define LOOPCORE_REGISTER_3 "rdx"
#elif defined(__aarch64__)
#define LOOPCORE_REGISTER_1 "x0"
#define LOOPCORE_REGISTER_2 "x1"
#define LOOPCORE_REGISTER_3 "x2"
#endif

#ifdef LOOPCORE_REGISTER_1
#define LOOPCORE_PIN(name, argument, value) \
  register std::uint64_t name asm(LOOPCORE_REGISTER_##argument) = value
#else
#define LOOPCORE_PIN(name, argument, value) const std::uint64_t name = value
#endif

namespace loopcore::detail {

#ifdef __x86_64__
inline constexpr bool has_counter = true;
inline std::uint64_t read_counter() { return __builtin_ia32_rdtsc(); }
/// Keeps the CPU from reading the counter ahead of the loads before it.
inline void finish_loads() { __builtin_ia32_lfence(); }
#else
inline constexpr bool has_counter = false;
inline std::uint64_t read_counter() { return 0; }
inline void finish_loads() {}
#endif

}  // namespace loopcore::detail
