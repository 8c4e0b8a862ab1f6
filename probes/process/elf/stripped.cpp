// What a file still tells of its code once its symbol table is gone.
#include <dwarf.h>
#include <gelf.h>

#include <array>

#include "probes/process/elf/elf_file.hpp"

namespace loopscope::probes {
namespace {

/// The start of .eh_frame_hdr. A sorted table of IndexEntry follows it.
struct IndexHeader {
  std::array<std::uint8_t, 4> version_and_encodings;
  std::int32_t frames;
  std::uint32_t count;
};
/// The one form that linkers write.
constexpr std::array<std::uint8_t, 4> usual_encodings{1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                                      DW_EH_PE_datarel | DW_EH_PE_sdata4};

/// Both count from the header.
struct IndexEntry {
  std::int32_t function;
  std::int32_t description;
};

/// The start of a function's entry in .eh_frame.
struct Description {
  std::uint32_t length;
  std::uint32_t common_entry;
  std::int32_t function;  ///< counts from this field
  std::uint32_t size;
};

template <typename T>
std::optional<T> stored_at(const ElfFile& elf, LinkAddress address) {
  return elf.constant<T>(Symbol{.address = address});
}

void read_slots(Elf* elf, Elf_Scn* section, std::size_t symbols_index,
                std::map<LinkAddress, std::string_view>& slots) {
  Elf_Scn* symbols = elf_getscn(elf, symbols_index);
  GElf_Shdr header;
  if (gelf_getshdr(symbols, &header) == nullptr || header.sh_type != SHT_DYNSYM) return;
  Elf_Data* relocations = elf_getdata(section, nullptr);
  Elf_Data* table = elf_getdata(symbols, nullptr);
  GElf_Rela each;
  GElf_Sym symbol;
  for (int index = 0; gelf_getrela(relocations, index, &each) != nullptr; ++index) {
    const auto number = static_cast<int>(GELF_R_SYM(each.r_info));
    if (number == 0 || gelf_getsym(table, number, &symbol) == nullptr) continue;
    if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name)) slots[each.r_offset] = name;
  }
}

}  // namespace

std::optional<Symbol> ElfFile::function_containing(LinkAddress address) const {
  const auto header = unwind_index_ ? stored_at<IndexHeader>(*this, *unwind_index_) : std::nullopt;
  if (!header || header->version_and_encodings != usual_encodings) return std::nullopt;
  const LinkAddress origin = *unwind_index_;
  const auto entry = [&](std::uint32_t index) {
    return stored_at<IndexEntry>(*this, origin + sizeof(IndexHeader) + index * sizeof(IndexEntry))
        .value_or(IndexEntry{});
  };
  std::uint32_t low = 0;
  for (std::uint32_t high = header->count; high - low > 1;) {
    const std::uint32_t middle = low + (high - low) / 2;
    (origin + entry(middle).function <= address ? low : high) = middle;
  }
  const LinkAddress start = origin + entry(low).function;
  const LinkAddress place = origin + entry(low).description;
  const auto description = stored_at<Description>(*this, place);
  // An entry in another encoding would not name the same start.
  if (!description || place + offsetof(Description, function) + description->function != start)
    return std::nullopt;
  if (address - start >= description->size) return std::nullopt;
  return Symbol{.address = start, .size = description->size};
}

std::string_view ElfFile::symbol_loaded_into(LinkAddress slot) const {
  const std::scoped_lock lock(mutex_);
  if (!symbols_by_slot_) {
    symbols_by_slot_.emplace();
    GElf_Shdr header;
    for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf_.get(), each)) != nullptr;) {
      if (gelf_getshdr(each, &header) != nullptr && header.sh_type == SHT_RELA)
        read_slots(elf_.get(), each, header.sh_link, *symbols_by_slot_);
    }
  }
  const auto found = symbols_by_slot_->find(slot);
  return found == symbols_by_slot_->end() ? std::string_view{} : found->second;
}

}  // namespace loopscope::probes
