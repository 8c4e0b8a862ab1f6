#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

#include "probes/arch/code.hpp"
#include "trace/descriptor.hpp"

struct Elf;

namespace loopscope::probes {

struct Symbol {
  std::string_view name;
  LinkAddress address = 0;
  std::uint64_t size = 0;
};

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

/// A program or a shared library. Any thread may use it.
class ElfFile {
 public:
  /// Null unless the file is ELF for this CPU. Processes that run the same file share one object.
  static std::shared_ptr<const ElfFile> open(Descriptor file);
  /// Takes over the mapping.
  ElfFile(Descriptor file, std::span<const std::uint8_t> image);
  ~ElfFile();

  /// Also finds a function that link-time optimisation has given a suffix.
  std::optional<Symbol> symbol(std::string_view name) const;
  /// Leaves out cold fragments, and gives each address once.
  std::vector<Symbol> symbols_starting_with(std::string_view prefix) const;
  std::optional<Symbol> symbol_containing(LinkAddress address) const;
  /// The function's bounds, without a name, from the unwind table, which stripping leaves in place.
  std::optional<Symbol> function_containing(LinkAddress address) const;
  /// The symbol whose address the loader writes at `slot`. Empty when there is none.
  std::string_view symbol_loaded_into(LinkAddress slot) const;

  /// The names of the shared libraries that it is linked to.
  std::vector<std::string> needed_libraries() const;

  struct Section {
    LinkAddress address;
    std::span<const std::uint8_t> bytes;
  };
  std::optional<Section> section(std::string_view name) const;

  /// Fewer than `size` where the segment ends.
  std::span<const std::uint8_t> bytes(LinkAddress address, std::size_t size) const;
  /// Empty when there is no such function.
  Code code(const std::optional<Symbol>& function) const;
  template <typename T>
  std::optional<T> constant(const std::optional<Symbol>& symbol) const {
    const auto stored = symbol ? bytes(symbol->address, sizeof(T)) : std::span<const std::uint8_t>{};
    if (stored.size() != sizeof(T)) return std::nullopt;
    T value;
    std::memcpy(&value, stored.data(), sizeof value);
    return value;
  }

  /// What T's constructor learns from this file alone. It is learnt once, for all processes that run it.
  template <typename T>
  const T& derived() const {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const void>& known = derived_[typeid(T)];
    if (!known) known = std::make_shared<const T>(*this);
    return *static_cast<const T*>(known.get());
  }

  /// The size of its executable segments.
  std::uint64_t code_size() const;
  std::optional<std::uint64_t> file_offset_of(LinkAddress address) const;
  std::optional<LinkAddress> address_of(std::uint64_t file_offset) const;
  /// How far the loader moved the file, given a mapping of its code.
  std::optional<std::uint64_t> load_bias(std::uint64_t mapped_at, std::uint64_t file_offset) const;
  /// For libdw. libelf is not thread-safe, so each user has a handle of its own.
  ElfHandle open_handle() const;
  /// Names this very file to the kernel, even if it was deleted or lies in another mount namespace.
  std::string own_path() const;
  LinkAddress entry_point() const;

 private:
  struct Segment {
    LinkAddress address;
    std::uint64_t file_offset;
    std::uint64_t size;
    bool executable;
  };
  const std::vector<Symbol>& symbols() const;

  Descriptor file_;
  std::span<const std::uint8_t> image_;
  std::vector<Segment> segments_;
  std::optional<LinkAddress> unwind_index_;
  mutable std::recursive_mutex mutex_;  ///< for what follows
  ElfHandle elf_;
  mutable std::optional<std::map<LinkAddress, std::string_view>> symbols_by_slot_;
  mutable std::optional<std::vector<Symbol>> symbols_;  ///< by address
  mutable std::map<std::string, std::optional<Symbol>, std::less<>> looked_up_;
  mutable std::map<std::type_index, std::shared_ptr<const void>> derived_;
};

std::string demangle(std::string_view name);

}  // namespace loopscope::probes
