#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "probes/arch/convention.hpp"
#include "probes/process/elf/elf_file.hpp"

struct Dwarf;
struct Dwarf_CFI_s;

namespace loopscope::probes {

struct SourcePlace {
  std::string function;  ///< with its namespaces and classes
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t start_line = 0;
};

/// A file's DWARF: its unwind tables, which every file has, and its source positions, which few do.
/// Any thread may use it.
class DebugInfo {
 public:
  /// `file` must outlive it.
  explicit DebugInfo(const ElfFile& file);

  std::optional<UnwindRule> unwind_rule(LinkAddress address) const;
  /// The function there, after those inlined into it. Empty without debug information.
  std::vector<SourcePlace> source_places(LinkAddress address) const;

 private:
  std::optional<UnwindRule> read_unwind_rule(LinkAddress address) const;

  mutable std::mutex mutex_;  ///< for what follows
  ElfHandle elf_;
  std::unique_ptr<Dwarf_CFI_s, int (*)(Dwarf_CFI_s*)> unwind_tables_;
  mutable std::unordered_map<LinkAddress, std::optional<UnwindRule>> rules_;
  mutable std::optional<std::unique_ptr<Dwarf, int (*)(Dwarf*)>> dwarf_;  ///< opened when first needed
  mutable std::map<std::uint64_t, std::string> function_names_;
};

}  // namespace loopscope::probes
