#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "probes/arch/address.hpp"

namespace loopscope::probes {

/// The traced process's memory. It is untrusted, and changes while it is read.
class Memory {
 public:
  virtual ~Memory() = default;
  /// All of the bytes, or false.
  virtual bool read(Address from, void* out, std::size_t size) const = 0;

  template <typename T>
  std::optional<T> get(Address from) const {
    T value;
    if (!read(from, &value, sizeof value)) return std::nullopt;
    return value;
  }
  /// Null when unreadable, so that a chain of reads needs one check, at its end.
  Address pointer(Address from) const { return {get<std::uint64_t>(from).value_or(0)}; }
  /// Up to `count` words: fewer where the memory ends.
  std::vector<Address> words(Address from, std::size_t count) const;
  /// A C string, cut at `limit` bytes.
  std::string text(Address from, std::size_t limit) const;
};

/// Serves small reads from copies of whole pages.
class PagedMemory : public Memory {
 public:
  bool read(Address from, void* out, std::size_t size) const final;

 protected:
  using Page = std::array<std::byte, page_size>;
  explicit PagedMemory(const Memory& source) : source_(source) {}
  /// Null when unreadable.
  virtual const Page* page(Address start) const = 0;

  const Memory& source_;
};

/// Reads each page once. It serves one walk over many small objects, and is then thrown away.
class CachedMemory final : public PagedMemory {
 public:
  explicit CachedMemory(const Memory& source) : PagedMemory(source) {}

 private:
  const Page* page(Address start) const override;

  mutable std::map<Address, std::unique_ptr<Page>> pages_;
};

}  // namespace loopscope::probes
