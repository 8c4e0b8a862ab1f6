#include "probes/backends/ptrace/page_cache.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <bit>

namespace loopscope::probes::ptrace {

namespace {

constexpr int most_idle_refreshes = 8;
constexpr std::size_t most_pages = 128;

}  // namespace

void PageCache::refresh() {
  std::erase_if(pages_, [](const auto& entry) {
    return !entry.second.is_readable || entry.second.unused_for >= most_idle_refreshes;
  });
  std::vector<iovec> here;
  std::vector<iovec> there;
  for (auto& [start, copy] : pages_) {
    if (here.size() == most_pages) break;
    ++copy.unused_for;
    here.push_back({copy.bytes.data(), page_size});
    // Each range costs the kernel a look-up of its own.
    if (!there.empty() &&
        std::bit_cast<std::uint64_t>(there.back().iov_base) + there.back().iov_len == start.value) {
      there.back().iov_len += page_size;
    } else {
      there.push_back({std::bit_cast<void*>(start.value), page_size});
    }
  }
  // It stops at the first page that has gone.
  const ssize_t size = ::process_vm_readv(pid_, here.data(), here.size(), there.data(), there.size(), 0);
  pages_.erase(std::next(pages_.begin(), std::max<ssize_t>(size, 0) / ssize_t{page_size}), pages_.end());
}

const PagedMemory::Page* PageCache::page(Address start) const {
  // A field that a runtime lacks has the address zero.
  if (!may_be_pointer(start)) return nullptr;
  const auto [place, is_new] = pages_.try_emplace(start);
  Copy& copy = place->second;
  if (is_new) copy.is_readable = source_.read(start, copy.bytes.data(), page_size);
  copy.unused_for = 0;
  return copy.is_readable ? &copy.bytes : nullptr;
}

}  // namespace loopscope::probes::ptrace
