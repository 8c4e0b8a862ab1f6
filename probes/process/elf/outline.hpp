// What functions call and touch, by which one without a name can be recognised.
#pragma once

#include <map>
#include <set>

#include "probes/process/elf/elf_file.hpp"

namespace loopscope::probes {

/// The function that the instruction calls, in this file or another. Empty if it has no name, or is no call.
std::string_view callee_name(const ElfFile& elf, const Instruction& call);
/// The call that has left this return address, if it is one.
std::optional<Instruction> instruction_before(const ElfFile& elf, LinkAddress return_address);

struct Outline {
  /// A variable's address, and the size of the access.
  using Variable = std::pair<LinkAddress, std::size_t>;

  Symbol function;
  std::set<std::string_view> named_callees;  ///< in this file or another
  std::set<LinkAddress> callees;             ///< those without a name; tail calls count
  std::set<LinkAddress> functions_taken;     ///< whose address it takes
  std::set<std::int64_t> offsets;            ///< that it adds to any pointer but the stack's
  std::set<Variable> reads;
  std::set<Variable> writes;
  bool calls_back = false;

  bool calls(std::string_view name) const { return named_callees.contains(name); }
  bool touches(std::int64_t offset) const { return offsets.contains(offset); }
};

class Outlines {
 public:
  explicit Outlines(const ElfFile& elf) : elf_(elf) {}

  /// Empty unless a function starts there.
  const Outline& at(LinkAddress start);
  const Outline& of(std::string_view symbol);
  /// The function as if its nameless callees were inlined, `depth` calls deep, as another compiler may have
  /// it.
  Outline flattened(const Outline& outline, int depth);

 private:
  bool is_function(LinkAddress address) const;
  void add_call(Outline& outline, LinkAddress target) const;

  const ElfFile& elf_;
  std::map<LinkAddress, Outline> known_;
};

}  // namespace loopscope::probes
