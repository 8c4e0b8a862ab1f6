#include "probes/process/elf/usdt.hpp"

#include <elf.h>

namespace loopscope::probes {
namespace {

/// Removes and returns the first `size` bytes, or as many as there are.
std::string_view take_bytes(std::string_view& bytes, std::size_t size) {
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(taken.size());
  return taken;
}

template <typename T>
T take_value(std::string_view& bytes) {
  T value{};
  take_bytes(bytes, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string_view take_string(std::string_view& bytes) {
  const std::string_view text = take_bytes(bytes, bytes.find('\0'));
  take_bytes(bytes, 1);
  return text;
}

std::size_t padded(std::size_t size) { return (size + 3) / 4 * 4; }

}  // namespace

std::vector<UsdtProbe> usdt_probes(const ElfFile& elf, std::string_view provider) {
  struct Addresses {
    LinkAddress probe, base, semaphore;
  };
  std::vector<UsdtProbe> probes;
  const auto section = elf.section(".note.stapsdt");
  if (!section) return probes;
  std::string_view notes(reinterpret_cast<const char*>(section->bytes.data()), section->bytes.size());
  while (!notes.empty()) {
    const auto header = take_value<Elf64_Nhdr>(notes);
    take_bytes(notes, padded(header.n_namesz));
    std::string_view description = take_bytes(notes, padded(header.n_descsz));
    const LinkAddress address = take_value<Addresses>(description).probe;
    if (take_string(description) != provider) continue;
    const std::string_view name = take_string(description);
    probes.push_back({address, name, take_string(description)});
  }
  return probes;
}

}  // namespace loopscope::probes
