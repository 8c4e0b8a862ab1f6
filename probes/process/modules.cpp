#include "probes/process/modules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace loopscope::probes {
namespace {

constexpr std::string_view vdso_path = "[vdso]";

}  // namespace

Address Module::locate(std::string_view symbol) const {
  const auto found = elf->symbol(symbol);
  return found ? locate(found->address) : Address{};
}

Modules::Modules(const Process& process) : process_(process) { refresh(); }

void Modules::read_mappings() {
  last_read_ = Clock::now();
  const DutyCycle::Run read(reads_, last_read_);
  std::vector<Mapping> fresh = process_.mappings();
  std::erase_if(fresh, [](const Mapping& mapping) { return mapping.file.inode == 0 && !mapping.executable; });
  // What was known of a process that has ended still names its last events.
  if (!fresh.empty()) mappings_ = std::move(fresh);
}

void Modules::refresh() {
  read_mappings();
  for (const Mapping& mapping : mappings_) {
    if (!mapping.executable || mapping.file.inode == 0 || module_of(mapping) != nullptr) continue;
    auto elf = ElfFile::open(process_.open_mapped_file(mapping));
    if (const auto bias = elf ? elf->load_bias(mapping.start.value, mapping.file_offset) : std::nullopt) {
      modules_.push_back({std::move(elf), mapping.path, mapping.file, *bias});
    }
  }
}

const Module* Modules::module_of(const Mapping& mapping) const {
  const auto found = std::ranges::find(modules_, mapping.file, &Module::file);
  return found == modules_.end() ? nullptr : &*found;
}

const Mapping* Modules::mapping_at(Address address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

const Module* Modules::defining(std::string_view symbol) const {
  return first([&](const Module& each) { return bool{each.locate(symbol)}; });
}

const Module* Modules::first(const std::function<bool(const Module&)>& test) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(modules_, test);
  return found == modules_.end() ? nullptr : &*found;
}

std::optional<Modules::Place> Modules::find_known(Address address) const {
  // By file offset, because a runtime may map part of its code a second time, far from the rest of the file.
  if (const Mapping* mapping = mapping_at(address); mapping != nullptr && mapping->file.inode != 0) {
    const Module* module = module_of(*mapping);
    if (module == nullptr) return std::nullopt;
    const auto linked = module->elf->address_of(mapping->file_offset + (address - mapping->start));
    return linked ? std::optional(Place{module, *linked}) : std::nullopt;
  }
  for (const Module& module : modules_) {
    if (module.elf->file_offset_of(address.value - module.bias))
      return Place{&module, address.value - module.bias};
  }
  return std::nullopt;
}

std::optional<Modules::Place> Modules::find(Address address) {
  const std::scoped_lock lock(mutex_);
  if (const auto place = find_known(address)) return place;
  const Instant now = Clock::now();
  // Generated code is in every stack, and a file seldom takes its place.
  const bool is_generated = mapping_at(address) != nullptr && now - last_read_ < std::chrono::seconds(5);
  if (!address || is_generated || !reads_.is_due(now)) return std::nullopt;
  refresh();
  return find_known(address);
}

bool Modules::is_in_known_file(Address address) const {
  const std::scoped_lock lock(mutex_);
  return find_known(address).has_value();
}

std::string Modules::name_at(Address address) {
  const auto place = find(address);
  if (!place) return fmt::format("{:#x}", address.value);
  if (const auto symbol = place->module->elf->symbol_containing(place->address)) {
    return without_parameters(demangle(symbol->name));
  }
  const std::string& path = place->module->path;
  // By its start, so that one function has one name.
  const auto function = place->module->elf->function_containing(place->address);
  return fmt::format("{}+{:#x}", path.substr(path.rfind('/') + 1),
                     function ? function->address : place->address);
}

bool Modules::is_vdso(Address address) const {
  const std::scoped_lock lock(mutex_);
  const Mapping* mapping = mapping_at(address);
  return mapping != nullptr && mapping->path == vdso_path;
}

std::string Modules::literal_at(Address address) {
  constexpr std::size_t max_length = 1024;
  const auto place = find(address);
  const auto stored =
      place ? place->module->elf->bytes(place->address, max_length) : std::span<const std::uint8_t>{};
  return {stored.begin(), std::ranges::find(stored, 0)};
}

bool Modules::runs_from_file(const Module& module, LinkAddress address) const {
  const std::scoped_lock lock(mutex_);
  const Mapping* mapping = mapping_at(module.locate(address));
  return mapping != nullptr && mapping->file == module.file;
}

void Modules::expect_new_code() {
  const std::scoped_lock lock(mutex_);
  reads_.end_rest();
  last_read_ = {};
}

void Modules::look_for_new_files() {
  const std::scoped_lock lock(mutex_);
  refresh();
}

std::string without_parameters(std::string name) {
  const std::size_t close = name.rfind(')');
  // A name that goes on after its last parenthesis, such as a vtable's, has no parameters.
  if (close == std::string::npos || name.find_first_of(":>}", close) != std::string::npos) return name;
  int depth = 0;
  for (std::size_t at = close; at > 0; --at) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

}  // namespace loopscope::probes
