#pragma once

#include <vector>

#include "probes/process/elf/elf_file.hpp"

namespace loopscope::probes {

/// A statically defined probe, as <sys/sdt.h> describes it in a note.
struct UsdtProbe {
  LinkAddress address = 0;
  std::string_view name;
  std::string_view arguments;
};

std::vector<UsdtProbe> usdt_probes(const ElfFile& elf, std::string_view provider);

}  // namespace loopscope::probes
