#include "probes/runtimes/v8/heap_size.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "probes/arch/code.hpp"

namespace loopscope::probes::v8 {
namespace {

/// A member function without arguments, which is const in some versions.
std::optional<Symbol> heap_method(const ElfFile& elf, std::string_view name) {
  const auto symbol = [&](std::string_view qualifier) {
    return elf.symbol(fmt::format("_ZN{}2v88internal4Heap{}{}Ev", qualifier, name.size(), name));
  };
  return symbol("K") ? symbol("K") : symbol("");
}

/// This function only passes the call on to the Heap, which is the last large constant that it adds.
std::int64_t heap_offset(const ElfFile& elf) {
  constexpr std::int64_t least = 0x4000;
  std::int64_t last = 0;
  for (const Instruction& each :
       elf.code(elf.symbol("_ZN2v87Isolate26MemoryPressureNotificationENS_19MemoryPressureLevelE"))) {
    const bool is_address = each.kind == Instruction::Kind::load_address && each.memory && each.memory->base;
    const bool is_sum = each.kind == Instruction::Kind::other && each.destination && !each.memory;
    const std::int64_t added = is_address ? each.memory->offset
                               : is_sum   ? static_cast<std::int64_t>(each.immediate.value_or(0))
                                          : 0;
    if (added >= least) last = added;
  }
  return last;
}

/// Of the fields of `this` that the code reads, the one at the highest offset.
const Instruction* last_field_read(const Code& code) {
  const Instruction* last = nullptr;
  std::int64_t highest = 0;
  for (const Instruction& each : code) {
    if (!each.memory || each.memory->base != CPU_ARGUMENT_1 || each.memory->offset <= highest) continue;
    highest = each.memory->offset;
    last = &each;
  }
  return last;
}

std::int64_t offset_of(const Instruction* access) {
  return access != nullptr && access->memory ? access->memory->offset : 0;
}

/// A full collection ends by measuring the old generation, and storing the result.
std::int64_t alive_offset(const ElfFile& elf) {
  constexpr int max_distance = 3;
  const auto measure = heap_method(elf, "OldGenerationSizeOfObjects");
  int distance = max_distance;
  for (const Instruction& each : elf.code(heap_method(elf, "MarkCompact"))) {
    if (distance++ < max_distance && each.memory && each.memory->is_written && !each.immediate)
      return each.memory->offset;
    if (measure && each.calls(measure->address)) distance = 0;
  }
  return 0;
}

}  // namespace

HeapSizeReader::HeapSizeReader(const ElfFile& elf) : heap_(heap_offset(elf)) {
  // It adds the young generation's limit to the old one's.
  const Code max_reserved = elf.code(heap_method(elf, "MaxReserved"));
  const Instruction* field = last_field_read(max_reserved);
  const Code promoted = elf.code(elf.symbol("_ZNK2v88internal10HeapLimits19PromotedSinceLastGCEm"));
  if (promoted.empty() || field == nullptr) {
    limit_ = offset_of(field);
    alive_ = alive_offset(elf);
    return;
  }
  limits_ = offset_of(field);
  const auto through_pointer = std::ranges::find_if(max_reserved, [&](const Instruction& each) {
    return each.address > field->address && each.memory && each.memory->base == field->destination;
  });
  if (through_pointer != max_reserved.end()) limit_ = offset_of(&*through_pointer);
  alive_ = offset_of(last_field_read(promoted));
}

std::optional<HeapSize> HeapSizeReader::read(const Memory& memory, Address isolate) const {
  if (heap_ == 0 || alive_ == 0 || limit_ == 0) return std::nullopt;
  const Address holder = limits_ != 0 ? memory.pointer(isolate + heap_ + limits_) : isolate + heap_;
  const HeapSize size{memory.get<std::uint64_t>(holder + alive_).value_or(0),
                      memory.get<std::uint64_t>(holder + limit_).value_or(0)};
  // A wrong offset would hardly give whole pages, with a size that fits them. One large object may overshoot.
  constexpr std::uint64_t least = 1 << 20;
  constexpr std::uint64_t most = std::uint64_t{1} << 40;
  const bool is_plausible =
      size.limit % page_size == 0 && size.limit < most && size.alive >= least && size.alive <= 2 * size.limit;
  return is_plausible ? std::optional(size) : std::nullopt;
}

}  // namespace loopscope::probes::v8
