#pragma once

#include <array>
#include <cstddef>

namespace loopcore::detail {

/// While it lives, allocate() and deallocate() on its thread reuse small blocks. Each block comes from
/// operator new on its own, so it may be freed on any thread, with or without a cache.
class BlockCache {
 public:
  static constexpr std::size_t step = 32;
  static constexpr std::size_t largest = 512;

  BlockCache();
  BlockCache(const BlockCache&) = delete;
  ~BlockCache();

  void* take(std::size_t size);
  bool keep(void* block, std::size_t size);

 private:
  struct Block {
    Block* next;
  };

  std::array<Block*, largest / step + 1> free_{};
  std::size_t bytes_ = 0;
};

}  // namespace loopcore::detail
