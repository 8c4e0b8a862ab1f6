#include "probes/process/memory.hpp"

#include <algorithm>
#include <cstring>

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
