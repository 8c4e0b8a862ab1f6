// Machine code, decoded as far as is needed to choose probe sites and to read offsets out of accessors.
#pragma once

#include <bitset>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "probes/arch/address.hpp"
#include "probes/arch/cpu.h"

namespace loopscope::probes {

struct Instruction {
  enum class Kind : std::uint8_t {
    other,
    call,
    indirect_call,
    jump,
    indirect_jump,
    branch,  ///< conditional
    ret,
    trap,
    push,
    reserve_stack,
    load,
    load_double,
    load_address,
    compare,
  };
  struct Access {
    std::optional<cpu_register> base;  ///< empty for a fixed address
    std::int64_t offset = 0;
    std::uint16_t size = 0;  ///< 0 where only the address is taken
    bool is_written = false;
    bool is_pair = false;  ///< a second value of the same size follows
  };

  LinkAddress address = 0;
  LinkAddress next = 0;
  Kind kind = Kind::other;
  /// The kernel emulates it under a probe. It single-steps any other, at several times the cost.
  bool cheap_to_probe = false;
  std::optional<LinkAddress> next_if_unequal;  ///< set for a branch on equality
  std::optional<cpu_register> destination;
  std::bitset<CPU_REGISTER_COUNT> written;  ///< the destination, and any others
  std::optional<Access> memory;
  std::optional<std::uint64_t> immediate;                ///< for a direct call or jump, its target
  std::optional<std::uint64_t> saves_return_address_at;  ///< from the stack pointer that it leaves

  bool writes(cpu_register name) const { return written.test(name); }
  /// Whether the next instruction can follow it.
  bool may_go_on() const {
    return kind != Kind::jump && kind != Kind::indirect_jump && kind != Kind::ret && kind != Kind::trap;
  }
  bool is_call() const { return kind == Kind::call || kind == Kind::indirect_call; }
  /// A call or jump through a pointer. One through a fixed address goes to a shared library instead.
  bool calls_back() const {
    return (kind == Kind::indirect_call || kind == Kind::indirect_jump) && (!memory || memory->base);
  }
  bool calls(LinkAddress function) const { return kind == Kind::call && immediate == function; }
};

/// A function's frame once its prologue has run.
struct FrameShape {
  std::uint64_t size = 0;          ///< from its own stack pointer up to its caller's
  std::uint64_t return_depth = 0;  ///< how far below its caller's stack pointer it keeps its return address

  Address return_slot(Address stack_pointer) const { return stack_pointer + size - return_depth; }
  /// If it keeps one.
  Address frame_pointer(Address stack_pointer) const {
    return return_slot(stack_pointer) - offsetof(cpu_frame_record, return_address);
  }
};

/// One function's instructions, in address order.
class Code {
 public:
  Code() = default;
  /// Where instructions vary in length, it ends at the first bytes that are none.
  Code(std::span<const std::uint8_t> bytes, LinkAddress start);

  auto begin() const { return instructions_.begin(); }
  auto end() const { return instructions_.end(); }
  bool empty() const { return instructions_.empty(); }

  const Instruction* at(LinkAddress address) const;
  /// Where control can go next within the function, indirect jumps aside.
  std::vector<const Instruction*> successors(const Instruction& from) const;
  /// The cheapest place to see that `address` was reached: the first cheap instruction that is sure to
  /// follow it before any other function runs.
  LinkAddress cheapest_from(LinkAddress address) const;
  /// Likewise for the function's entry, with its first three arguments still in place.
  LinkAddress cheapest_entry() const;
  FrameShape frame_shape() const;
  /// Where a stub of the procedure linkage table reads its target. Empty for any other code.
  std::optional<LinkAddress> slot_of_stub() const;

 private:
  std::vector<Instruction> instructions_;
};

}  // namespace loopscope::probes
