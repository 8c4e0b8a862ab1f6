#include "probes/process/elf/outline.hpp"

#include <algorithm>

#include "probes/arch/code.hpp"

namespace loopscope::probes {
namespace {

using Kind = Instruction::Kind;

/// The function that a stub of the procedure linkage table leads to. Empty for any other code.
std::string_view import_behind(const ElfFile& elf, LinkAddress address) {
  constexpr std::size_t stub_size = 16;
  const auto slot = Code(elf.bytes(address, stub_size), address).slot_of_stub();
  return slot ? elf.symbol_loaded_into(*slot) : std::string_view{};
}

}  // namespace

std::string_view callee_name(const ElfFile& elf, const Instruction& call) {
  if (call.kind == Kind::indirect_call && !call.calls_back())
    return elf.symbol_loaded_into(static_cast<LinkAddress>(call.memory->offset));
  if (call.kind != Kind::call) return {};
  const auto symbol = elf.symbol_containing(call.immediate.value_or(0));
  return symbol ? symbol->name : import_behind(elf, call.immediate.value_or(0));
}

std::optional<Instruction> instruction_before(const ElfFile& elf, LinkAddress return_address) {
  const Code code = elf.code(elf.function_containing(return_address - 1));
  const auto found = std::ranges::find(code, return_address, &Instruction::next);
  return found != code.end() ? std::optional(*found) : std::nullopt;
}

bool Outlines::is_function(LinkAddress address) const {
  const auto function = elf_.function_containing(address);
  return function && function->address == address;
}

void Outlines::add_call(Outline& outline, LinkAddress target) const {
  if (const std::string_view name = import_behind(elf_, target); !name.empty()) {
    outline.named_callees.insert(name);
  } else if (const auto symbol = elf_.symbol_containing(target)) {
    outline.named_callees.insert(symbol->name);
  } else if (is_function(target)) {
    outline.callees.insert(target);
  }
}

const Outline& Outlines::at(LinkAddress start) {
  const auto [entry, is_new] = known_.try_emplace(start);
  Outline& outline = entry->second;
  if (!is_new || !is_function(start)) return outline;
  outline.function = elf_.function_containing(start).value_or(Symbol{});
  const auto take = [&](LinkAddress address) {
    if (is_function(address)) outline.functions_taken.insert(address);
  };
  // Some compilers load even the address of the file's own function from the global offset table.
  const auto table = elf_.section(".got");
  for (const Instruction& each : elf_.code(outline.function)) {
    outline.calls_back = outline.calls_back || each.calls_back();
    if (each.kind == Kind::call || each.kind == Kind::jump || each.kind == Kind::branch) {
      const LinkAddress target = each.immediate.value_or(start);
      if (target - start >= outline.function.size) add_call(outline, target);
    } else if (each.immediate) {
      take(*each.immediate);
      const bool moves_pointer = !each.memory && each.destination && each.destination != CPU_STACK_POINTER;
      if (moves_pointer) outline.offsets.insert(static_cast<std::int64_t>(*each.immediate));
    }
    if (!each.memory) continue;
    const Instruction::Access& access = *each.memory;
    const auto address = static_cast<LinkAddress>(access.offset);
    if (access.base) {
      if (access.base == CPU_STACK_POINTER) continue;
      outline.offsets.insert({access.offset, access.offset + (access.is_pair ? access.size : 0)});
    } else if (each.kind == Kind::indirect_call || each.kind == Kind::indirect_jump) {
      outline.named_callees.insert(elf_.symbol_loaded_into(address));
    } else if (access.size == 0) {
      take(address);
    } else if (table && address - table->address < table->bytes.size()) {
      take(elf_.constant<LinkAddress>(Symbol{.address = address}).value_or(0));
    } else {
      auto& variables = access.is_written ? outline.writes : outline.reads;
      variables.emplace(address, access.size);
      if (access.is_pair) variables.emplace(address + access.size, access.size);
    }
  }
  return outline;
}

const Outline& Outlines::of(std::string_view symbol) {
  return at(elf_.symbol(symbol).value_or(Symbol{}).address);
}

Outline Outlines::flattened(const Outline& outline, int depth) {
  Outline whole = outline;
  std::set<LinkAddress> merged{outline.function.address};
  for (; depth > 0; --depth) {
    for (const LinkAddress callee : std::set(whole.callees)) {
      if (!merged.insert(callee).second) continue;
      Outline part = at(callee);
      whole.named_callees.merge(part.named_callees);
      whole.callees.merge(part.callees);
      whole.functions_taken.merge(part.functions_taken);
      whole.offsets.merge(part.offsets);
      whole.reads.merge(part.reads);
      whole.writes.merge(part.writes);
      whole.calls_back = whole.calls_back || part.calls_back;
    }
  }
  return whole;
}

}  // namespace loopscope::probes
