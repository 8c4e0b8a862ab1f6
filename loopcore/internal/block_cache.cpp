#include "loopcore/internal/block_cache.hpp"

#include "loopcore/function.hpp"

namespace loopcore::detail {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t max_cached_bytes = 0;  // Reuse would hide a use after free.
#else
constexpr std::size_t max_cached_bytes = 8 << 20;
#endif

thread_local BlockCache* thread_cache = nullptr;

std::size_t block_size(std::size_t size) { return (size + BlockCache::step - 1) & ~(BlockCache::step - 1); }

}  // namespace

BlockCache::BlockCache() { thread_cache = this; }

BlockCache::~BlockCache() {
  thread_cache = nullptr;
  for (Block* block : free_) {
    while (block) ::operator delete(std::exchange(block, block->next));
  }
}

void* BlockCache::take(std::size_t size) {
  if (size > largest || !free_[size / step]) return nullptr;
  bytes_ -= size;
  return std::exchange(free_[size / step], free_[size / step]->next);
}

bool BlockCache::keep(void* block, std::size_t size) {
  if (size > largest || bytes_ + size > max_cached_bytes) return false;
  bytes_ += size;
  free_[size / step] = ::new (block) Block{free_[size / step]};
  return true;
}

void* allocate(std::size_t size) {
  void* block = thread_cache ? thread_cache->take(block_size(size)) : nullptr;
  return block ? block : ::operator new(block_size(size));
}

void deallocate(void* block, std::size_t size) noexcept {
  if (!thread_cache || !thread_cache->keep(block, block_size(size))) ::operator delete(block);
}

}  // namespace loopcore::detail
