#include "probes/runtimes/libuv/run_function.hpp"

#include <algorithm>
#include <set>

namespace loopscope::probes::libuv {

using trace::Phase;

RunFunction::RunFunction(const ElfFile& elf, const Internals& internals) : code_(elf.code(internals.run)) {
  for (const auto& [phase, function] : internals.phase_functions())
    phase_by_function_[function.address] = phase;
  for (const Instruction& each : code_) {
    if (each.is_call()) phase_by_return_[each.next] = phase_called_by(each).value_or(inlined_phase_of(each));
  }
}

bool RunFunction::is_understood() const {
  constexpr std::size_t phase_functions = 5;
  std::set<Phase> called;
  for (const Instruction& each : code_) {
    if (const auto phase = phase_called_by(each)) called.insert(*phase);
  }
  return called.size() == phase_functions;
}

std::optional<Phase> RunFunction::phase_called_by(const Instruction& instruction) const {
  if (instruction.kind != Instruction::Kind::call) return std::nullopt;
  const auto found = phase_by_function_.find(instruction.immediate.value_or(0));
  return found == phase_by_function_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Phase> RunFunction::phase_returning_to(LinkAddress address) const {
  const auto found = phase_by_return_.find(address);
  if (found == phase_by_return_.end() || phase_by_function_.empty()) return std::nullopt;
  return found->second;
}

std::optional<Phase> RunFunction::next_phase_called(const Instruction& from) const {
  std::vector<const Instruction*> frontier = code_.successors(from);
  std::set<const Instruction*> seen;
  for (std::size_t index = 0; index < frontier.size(); ++index) {
    const Instruction* each = frontier[index];
    if (!seen.insert(each).second) continue;
    if (const auto next = phase_called_by(*each)) return next;
    std::ranges::copy(code_.successors(*each), std::back_inserter(frontier));
  }
  return std::nullopt;
}

Phase RunFunction::inlined_phase_of(const Instruction& call) const {
  const Phase next = next_phase_called(call).value_or(Phase::timers);
  if (next == Phase::poll) return Phase::prepare;
  return next == Phase::timers ? Phase::close : Phase::pending;
}

}  // namespace loopscope::probes::libuv
