#include "probes/arch/code.hpp"

#include <algorithm>

namespace loopscope::probes {

const Instruction* Code::at(LinkAddress address) const {
  const auto found = std::ranges::lower_bound(instructions_, address, {}, &Instruction::address);
  return found != instructions_.end() && found->address == address ? &*found : nullptr;
}

std::vector<const Instruction*> Code::successors(const Instruction& from) const {
  std::vector<const Instruction*> result;
  using Kind = Instruction::Kind;
  const Kind kind = from.kind;
  if (kind == Kind::jump || kind == Kind::branch) result.push_back(at(from.immediate.value_or(0)));
  if (from.may_go_on()) result.push_back(at(from.next));
  std::erase(result, nullptr);
  return result;
}

LinkAddress Code::cheapest_from(LinkAddress address) const {
  for (const Instruction* each = at(address); each != nullptr; each = at(each->next)) {
    if (each->cheap_to_probe) return each->address;
    if (each->is_call() || successors(*each).empty()) break;
  }
  return address;
}

LinkAddress Code::cheapest_entry() const {
  const LinkAddress entry = instructions_.at(0).address;
  const LinkAddress cheapest = cheapest_from(entry);
  const bool overwrites_argument = std::ranges::any_of(instructions_, [&](const Instruction& each) {
    return each.address < cheapest &&
           (each.writes(CPU_ARGUMENT_1) || each.writes(CPU_ARGUMENT_2) || each.writes(CPU_ARGUMENT_3));
  });
  return overwrites_argument ? entry : cheapest;
}

}  // namespace loopscope::probes
