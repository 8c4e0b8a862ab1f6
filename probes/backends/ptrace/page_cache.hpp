#pragma once

#include "probes/process/memory.hpp"

namespace loopscope::probes::ptrace {

/// One snapshot of a thread needs much the same pages as the last. Reading those in one syscall, and not in
/// dozens, is what keeps a stop short.
class PageCache final : public PagedMemory {
 public:
  PageCache(pid_t pid, const Memory& live) : PagedMemory(live), pid_(pid) {}

  /// Reads anew the pages that were used lately, and forgets the others.
  void refresh();

 private:
  struct Copy {
    Page bytes;
    bool is_readable = false;
    int unused_for = 0;  ///< refreshes
  };
  const Page* page(Address start) const override;

  pid_t pid_;
  mutable std::map<Address, Copy> pages_;
};

}  // namespace loopscope::probes::ptrace
