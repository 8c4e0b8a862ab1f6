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
  if (count < 0 && errno == ESRCH) {
    // The id is that of the main thread, which may end before the others.
    const std::scoped_lock lock(mutex_);
    if (image_)
      return ::pread(image_.get(), out, size, static_cast<off_t>(from.value)) == static_cast<ssize_t>(size);
  }
  // A stale pointer leads to no memory, and a process that has ended has none.
  if (const int error = errno; count < 0 && error != EFAULT && error != ESRCH) {
    if (!has_ended({pid_})) count_loss(trace::Loss::readings, failure_text("read a process's memory", error));
    errno = error;
  }
  return count == static_cast<ssize_t>(size);
}

bool ProcessMemory::is_image_gone() const {
  // The file stays tied to the address space that it was opened on, and is empty once that is gone.
  // At an address that is not mapped, the kernel would lock the mappings for writing, to grow the stack.
  char unused = 0;
  return ::pread(image_.get(), &unused, 1, static_cast<off_t>(stack_top_.value)) == 0;
}

void ProcessMemory::set_image(Descriptor memory_file) {
  const std::scoped_lock lock(mutex_);
  image_ = std::move(memory_file);
  stack_top_ = image_ ? main_stack_top(pid_) : Address{};
  stack_floor_.reset();
  next_stack_check_ = {};
}

}  // namespace loopscope::probes
