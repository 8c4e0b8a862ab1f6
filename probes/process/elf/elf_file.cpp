#include "probes/process/elf/elf_file.hpp"

#include <cxxabi.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "probes/arch/address.hpp"
#include "probes/arch/cpu.h"

#include "probes/process/losses.hpp"

namespace loopscope::probes {
namespace {

Elf_Scn* find_section(Elf* elf, GElf_Word type, GElf_Shdr& header) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (gelf_getshdr(section, &header) != nullptr && header.sh_type == type) return section;
  }
  return nullptr;
}

std::vector<Symbol> read_symbols(Elf* elf) {
  GElf_Shdr header;
  Elf_Scn* section = find_section(elf, SHT_SYMTAB, header);
  if (section == nullptr) section = find_section(elf, SHT_DYNSYM, header);
  Elf_Data* table = section != nullptr ? elf_getdata(section, nullptr) : nullptr;
  std::vector<Symbol> symbols;
  if (table == nullptr) return symbols;
  symbols.reserve(table->d_size / sizeof(GElf_Sym));
  GElf_Sym entry;
  for (int index = 0; gelf_getsym(table, index, &entry) != nullptr; ++index) {
    const int type = GELF_ST_TYPE(entry.st_info);
    if (entry.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_OBJECT)) continue;
    if (const char* name = elf_strptr(elf, header.sh_link, entry.st_name)) {
      symbols.push_back({name, entry.st_value, entry.st_size});
    }
  }
  std::ranges::stable_sort(symbols, {}, &Symbol::address);
  return symbols;
}

bool is_same_name(std::string_view candidate, std::string_view name) {
  if (candidate.size() < name.size() || candidate[0] != name[0] || !candidate.starts_with(name)) return false;
  const std::string_view suffix = candidate.substr(name.size());
  if (suffix.find(".cold") != std::string_view::npos) return false;
  return suffix.empty() || suffix.starts_with(".lto_priv") || suffix.starts_with(".llvm.");
}

}  // namespace

std::shared_ptr<const ElfFile> ElfFile::open(Descriptor file) {
  static std::map<std::tuple<dev_t, ino_t>, std::weak_ptr<const ElfFile>> opened;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  struct stat status {};
  const auto fail = [] {
    count_loss(trace::Loss::readings, failure_text("map a program or a library", errno));
    return nullptr;
  };
  if (file && ::fstat(file.get(), &status) != 0) return fail();
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return nullptr;
  std::erase_if(opened, [](const auto& entry) { return entry.second.expired(); });
  auto& known = opened[{status.st_dev, status.st_ino}];
  if (auto shared = known.lock()) return shared;

  // Shared, because the kernel plants breakpoints in private mappings, where another tracer's would garble
  // the code that is read here.
  void* start = ::mmap(nullptr, status.st_size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) return fail();
  auto result = std::make_shared<const ElfFile>(std::move(file),
                                                std::span(static_cast<std::uint8_t*>(start), status.st_size));
  const Elf64_Ehdr* header = elf64_getehdr(result->elf_.get());
  if (header == nullptr || header->e_machine != CPU_ELF_MACHINE) return nullptr;
  known = result;
  return result;
}

ElfFile::~ElfFile() { ::munmap(const_cast<std::uint8_t*>(image_.data()), image_.size()); }

ElfFile::ElfFile(Descriptor file, std::span<const std::uint8_t> image)
    : file_(std::move(file)), image_(image), elf_(open_handle()) {
  Elf* elf = elf_.get();
  const std::size_t size = image.size();
  GElf_Phdr header;
  for (int index = 0; gelf_getphdr(elf, index, &header) != nullptr; ++index) {
    if (header.p_type == PT_GNU_EH_FRAME) unwind_index_ = header.p_vaddr;
    if (header.p_type != PT_LOAD || header.p_offset > size) continue;
    segments_.push_back({header.p_vaddr, header.p_offset, std::min(header.p_filesz, size - header.p_offset),
                         (header.p_flags & PF_X) != 0});
  }
}

Code ElfFile::code(const std::optional<Symbol>& function) const {
  constexpr std::uint64_t max_function_size = 256 * 1024;
  if (!function) return {};
  return {bytes(function->address, std::min(function->size, max_function_size)), function->address};
}

ElfHandle ElfFile::open_handle() const {
  elf_version(EV_CURRENT);
  return {elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr), elf_end};
}

const std::vector<Symbol>& ElfFile::symbols() const {
  const std::scoped_lock lock(mutex_);
  if (!symbols_) symbols_ = read_symbols(elf_.get());
  return *symbols_;
}

std::optional<Symbol> ElfFile::symbol(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = looked_up_.find(name); known != looked_up_.end()) return known->second;
  const auto& all = symbols();
  const auto found =
      std::ranges::find_if(all, [&](const Symbol& each) { return is_same_name(each.name, name); });
  return looked_up_[std::string(name)] = found == all.end() ? std::nullopt : std::optional(*found);
}

std::vector<Symbol> ElfFile::symbols_starting_with(std::string_view prefix) const {
  std::vector<Symbol> result;
  for (const Symbol& each : symbols()) {
    if (!each.name.starts_with(prefix) || each.name.find(".cold") != std::string_view::npos) continue;
    if (result.empty() || result.back().address != each.address) result.push_back(each);
  }
  return result;
}

std::optional<Symbol> ElfFile::symbol_containing(LinkAddress address) const {
  const auto& all = symbols();
  auto candidate = std::ranges::upper_bound(all, address, {}, &Symbol::address);
  if (candidate == all.begin()) return std::nullopt;
  --candidate;
  if (address - candidate->address >= candidate->size) return std::nullopt;
  return *candidate;
}

std::vector<std::string> ElfFile::needed_libraries() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  GElf_Shdr header;
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf_.get(), each)) != nullptr;) {
    if (gelf_getshdr(each, &header) == nullptr || header.sh_type != SHT_DYNAMIC) continue;
    Elf_Data* entries = elf_getdata(each, nullptr);
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(entries, index, &entry) != nullptr; ++index) {
      const char* name =
          entry.d_tag == DT_NEEDED ? elf_strptr(elf_.get(), header.sh_link, entry.d_un.d_val) : nullptr;
      if (name != nullptr && *name != '\0') names.emplace_back(name);
    }
  }
  return names;
}

std::optional<ElfFile::Section> ElfFile::section(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  std::size_t names = 0;
  elf_getshdrstrndx(elf_.get(), &names);
  GElf_Shdr header;
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf_.get(), each)) != nullptr;) {
    const char* found =
        gelf_getshdr(each, &header) != nullptr ? elf_strptr(elf_.get(), names, header.sh_name) : nullptr;
    if (found == nullptr || found != name || header.sh_offset > image_.size()) continue;
    const auto rest = image_.subspan(header.sh_offset);
    return Section{header.sh_addr, rest.first(std::min(header.sh_size, rest.size()))};
  }
  return std::nullopt;
}

std::span<const std::uint8_t> ElfFile::bytes(LinkAddress address, std::size_t size) const {
  for (const Segment& segment : segments_) {
    const std::uint64_t within = address - segment.address;
    if (within < segment.size) {
      return image_.subspan(segment.file_offset + within, std::min(size, segment.size - within));
    }
  }
  return {};
}

std::uint64_t ElfFile::code_size() const {
  std::uint64_t size = 0;
  for (const Segment& segment : segments_) size += segment.executable ? segment.size : 0;
  return size;
}

std::optional<std::uint64_t> ElfFile::file_offset_of(LinkAddress address) const {
  const auto stored = bytes(address, 1);
  if (stored.empty()) return std::nullopt;
  return stored.data() - image_.data();
}

std::optional<LinkAddress> ElfFile::address_of(std::uint64_t file_offset) const {
  for (const Segment& segment : segments_) {
    const std::uint64_t within = file_offset - segment.file_offset;
    if (within < segment.size) return segment.address + within;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> ElfFile::load_bias(std::uint64_t mapped_at, std::uint64_t file_offset) const {
  for (const Segment& segment : segments_) {
    // The mapping starts at the segment's first page, whatever size the kernel's pages have.
    if (segment.executable && segment.file_offset - file_offset < CPU_LARGEST_PAGE) {
      return mapped_at - file_offset - (segment.address - segment.file_offset);
    }
  }
  return std::nullopt;
}

LinkAddress ElfFile::entry_point() const { return elf64_getehdr(elf_.get())->e_entry; }

std::string ElfFile::own_path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

std::string demangle(std::string_view name) {
  std::string text(name);
  if (!name.starts_with("_Z")) return text;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : text;
}

}  // namespace loopscope::probes
