#include "probes/process/live/process_memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "probes/process/live/proc_files.hpp"
#include "probes/process/live/procfs.hpp"
#include "probes/process/losses.hpp"

namespace loopscope::probes {

/// A read just below the main stack makes it grow before Linux 6.4, and from then on puts a backtrace in the
/// kernel's log. Stale pointers and a runtime's stack limit lead there.
bool ProcessMemory::is_below_stack(Address address) const {
  constexpr std::uint64_t room_to_grow = std::uint64_t{8} << 20;
  // A stack starts with 128 KB below the arguments.
  constexpr std::uint64_t always_mapped = 96 << 10;
  const std::scoped_lock lock(mutex_);
  if (!stack_floor_)
    stack_floor_ = Address{std::max(main_stack_top(pid_).value, always_mapped) - always_mapped};
  if (address >= *stack_floor_ || *stack_floor_ - address > room_to_grow) return false;
  const auto now = Clock::now();
  if (now < next_stack_check_) return true;
  for (const Mapping& mapping : mappings_of(pid_)) {
    if (mapping.path == "[stack]") stack_floor_ = mapping.start;
    // A process may map something else there.
    if (mapping.start <= address && address < mapping.end && mapping.path != "[stack]") return false;
  }
  next_stack_check_ = now + std::chrono::milliseconds(20);
  return address < *stack_floor_;
}

bool ProcessMemory::read(Address from, void* out, std::size_t size) const {
  if (is_below_stack(from)) {
    errno = EFAULT;
    return false;
  }
  const iovec here{out, size};
  const iovec there{std::bit_cast<void*>(from.value), size};
  const ssize_t count = ::process_vm_readv(pid_, &here, 1, &there, 1, 0);
  // A stale pointer leads to no memory, and a process that has ended has none.
  if (const int error = errno; count < 0 && error != EFAULT && error != ESRCH) {
    if (!has_ended({pid_})) count_loss(trace::Loss::readings, failure_text("read a process's memory", error));
    errno = error;
  }
  return count == static_cast<ssize_t>(size);
}

void ProcessMemory::forget_layout() {
  const std::scoped_lock lock(mutex_);
  stack_floor_.reset();
  next_stack_check_ = {};
}

}  // namespace loopscope::probes
