#include "probes/process/memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "probes/process/live/procfs.hpp"

namespace loopscope::probes {
namespace {

std::size_t bytes_to_page_end(Address from) { return page_size - from.value % page_size; }

}  // namespace

std::vector<Address> Memory::words(Address from, std::size_t count) const {
  std::vector<Address> result(count);
  if (read(from, result.data(), count * word_size)) return result;
  std::size_t done = 0;
  while (done < count) {
    const Address at = from + done * word_size;
    const std::size_t step = std::clamp<std::size_t>(bytes_to_page_end(at) / word_size, 1, count - done);
    if (!read(at, &result[done], step * word_size)) break;
    done += step;
  }
  result.resize(done);
  return result;
}

std::string Memory::text(Address from, std::size_t limit) const {
  std::string result;
  while (result.size() < limit) {
    const Address at = from + result.size();
    std::string piece(std::min(bytes_to_page_end(at), limit - result.size()), '\0');
    if (!read(at, piece.data(), piece.size())) break;
    const std::size_t end = piece.find('\0');
    result.append(piece, 0, end);
    if (end != std::string::npos) break;
  }
  return result;
}

/// A read just below the main stack makes it grow before Linux 6.4, and from then on puts a backtrace in the
/// kernel's log. Stale pointers and V8's stack limit lead there.
bool ProcessMemory::is_below_stack(Address address) const {
  constexpr std::uint64_t room_to_grow = std::uint64_t{8} << 20;
  // A stack starts with 128 KB below the arguments.
  constexpr std::uint64_t always_mapped = 96 << 10;
  const std::scoped_lock lock(mutex_);
  if (!stack_floor_)
    stack_floor_ = Address{std::max(main_stack_top(pid_).value, always_mapped) - always_mapped};
  if (address >= *stack_floor_ || *stack_floor_ - address > room_to_grow) return false;
  const auto now = std::chrono::steady_clock::now();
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
  return ::process_vm_readv(pid_, &here, 1, &there, 1, 0) == static_cast<ssize_t>(size);
}

const CachedMemory::Page* CachedMemory::page(Address start) const {
  constexpr std::size_t max_pages = 1024;
  if (const auto known = pages_.find(start); known != pages_.end()) return known->second.get();
  if (pages_.size() == max_pages) pages_.clear();
  auto fresh = std::make_unique_for_overwrite<Page>();
  if (!source_.read(start, fresh->data(), page_size)) fresh.reset();
  return pages_.emplace(start, std::move(fresh)).first->second.get();
}

bool PagedMemory::read(Address from, void* out, std::size_t size) const {
  if (size > page_size) return source_.read(from, out, size);
  for (std::size_t done = 0; done < size;) {
    const Address at = from + done;
    const std::size_t within = at.value % page_size;
    const Page* bytes = page(at - within);
    if (bytes == nullptr) return false;
    const std::size_t step = std::min(size - done, page_size - within);
    std::memcpy(static_cast<std::byte*>(out) + done, bytes->data() + within, step);
    done += step;
  }
  return true;
}

}  // namespace loopscope::probes
