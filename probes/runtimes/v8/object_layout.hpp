#pragma once

#include "probes/runtimes/v8/layout.hpp"
#include "probes/runtimes/v8/objects.h"

namespace loopscope::probes::v8 {

/// What a snapshot needs to follow promises and to read objects.
struct ObjectLayout {
  /// Throws Error if this V8 lacks a constant, or differs from what objects.h takes as fixed.
  ObjectLayout(const ElfFile& elf, const Layout& layout);

  heap_route route{};
  int isolate_microtask = 0;  ///< 0 when unknown
};

}  // namespace loopscope::probes::v8
