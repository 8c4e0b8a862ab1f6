#pragma once

#include <cstring>

#include "probes/snapshot.h"

namespace loopscope::probes {

/// The part of the target's memory that a snapshot holds.
class StackCopy final : public Memory {
 public:
  explicit StackCopy(const snapshot& taken) : taken_(taken) {}

  bool read(Address from, void* out, std::size_t size) const override {
    const std::uint64_t length = std::min<std::uint64_t>(taken_.stack_size, sizeof taken_.stack);
    const std::uint64_t offset = from.value - taken_.stack_start;
    if (offset > length || size > length - offset) return false;
    std::memcpy(out, reinterpret_cast<const std::byte*>(&taken_.stack) + offset, size);
    return true;
  }

 private:
  const snapshot& taken_;
};

}  // namespace loopscope::probes
