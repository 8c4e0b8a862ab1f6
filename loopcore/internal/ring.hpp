#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace loopcore::detail {

/// A first in, first out queue that, unlike std::deque, allocates only to grow.
template <class T>
class Ring {
 public:
  bool empty() const { return size_ == 0; }
  std::uint32_t size() const { return size_; }
  T& front() { return slots_[head_]; }

  void push_back(T element) {
    if (size_ == capacity_) grow();
    slots_[(head_ + size_++) & (capacity_ - 1)] = std::move(element);
  }

  T pop_front() {
    --size_;
    return std::move(slots_[std::exchange(head_, (head_ + 1) & (capacity_ - 1))]);
  }

 private:
  void grow() {
    std::rotate(slots_.begin(), slots_.begin() + head_, slots_.end());
    head_ = 0;
    slots_.resize(std::max(4U, capacity_ * 2));
    capacity_ = slots_.size();
  }

  std::vector<T> slots_;
  std::uint32_t capacity_ = 0;  ///< a power of two
  std::uint32_t head_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace loopcore::detail
