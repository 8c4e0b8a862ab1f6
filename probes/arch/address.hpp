#pragma once

#include <compare>
#include <cstdint>

#include "probes/arch/cpu.h"

namespace loopscope::probes {

/// An address in the traced process. It cannot be dereferenced here, nor mixed up with a count.
struct Address {
  std::uint64_t value = 0;

  constexpr Address operator+(std::uint64_t bytes) const { return {value + bytes}; }
  constexpr Address operator-(std::uint64_t bytes) const { return {value - bytes}; }
  constexpr std::uint64_t operator-(Address other) const { return value - other.value; }
  constexpr explicit operator bool() const { return value != 0; }
  friend constexpr auto operator<=>(Address, Address) = default;
};

/// An address as a file gives it, before the loader moves it.
using LinkAddress = std::uint64_t;

inline constexpr std::uint64_t word_size = 8;
/// The smallest that a kernel uses, so that such a piece is either mapped or not.
inline constexpr std::uint64_t page_size = 4096;

/// Whether a word is worth a read: aligned, and in the part of the address space that a process can map.
constexpr bool may_be_pointer(Address word) {
  constexpr std::uint64_t lowest = 0x10000;
  constexpr std::uint64_t highest = std::uint64_t{1} << CPU_ADDRESS_BITS;
  return word.value % word_size == 0 && word.value >= lowest && word.value < highest;
}

}  // namespace loopscope::probes
