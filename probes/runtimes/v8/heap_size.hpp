#pragma once

#include <optional>

#include "probes/process/elf/elf_file.hpp"
#include "probes/process/memory.hpp"

namespace loopscope::probes::v8 {

/// Of the old generation, in bytes.
struct HeapSize {
  std::uint64_t alive = 0;  ///< after the last full collection
  std::uint64_t limit = 0;  ///< as --max-old-space-size sets it
};

/// V8 has no debugging constants for these fields, so their offsets come from the code that uses them.
class HeapSizeReader {
 public:
  explicit HeapSizeReader(const ElfFile& elf);
  /// Empty before the first full collection, and for a build whose code is not understood.
  std::optional<HeapSize> read(const Memory& memory, Address isolate) const;

 private:
  std::int64_t heap_ = 0;    ///< in the Isolate
  std::int64_t limits_ = 0;  ///< from V8 14, the Heap's pointer to an object that has both fields
  std::int64_t alive_ = 0;
  std::int64_t limit_ = 0;
};

}  // namespace loopscope::probes::v8
