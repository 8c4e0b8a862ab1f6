// arm64 builds an address in several instructions. Each is decoded by itself into a Step, and the values are
// then followed from one to the next, so that an Instruction has its whole address, as it does on x86-64.
#pragma once

#include <span>
#include <vector>

#include "probes/arch/code.hpp"

namespace loopscope::probes::aarch64 {

inline constexpr std::uint64_t instruction_size = 4;

struct Step {
  /// What becomes of the instruction's destination.
  enum class Effect : std::uint8_t {
    unknown,
    set,           ///< to `amount`
    set_page,      ///< likewise, as the first half of an address
    set_address,   ///< likewise, as a whole one
    insert_bits,   ///< the 16 bits at `shift` become `amount`
    copy,          ///< of `source`
    add,           ///< `source`, `amount` and any `addend`
    subtract,      ///< `addend` from `source`
    load_pointer,  ///< from the instruction's memory
  };

  /// Its memory is counted from the register that it names.
  Instruction instruction;
  Effect effect = Effect::unknown;
  std::optional<cpu_register> source;  ///< also the target of an indirect call or jump
  std::optional<cpu_register> addend;  ///< also the index of an access
  std::int64_t amount = 0;
  unsigned shift = 0;
  /// What an access adds to its base register.
  std::optional<std::int64_t> writeback;
};

/// Of one function, in address order.
std::vector<Instruction> follow_values(std::span<const Step> steps);

}  // namespace loopscope::probes::aarch64
