#pragma once

#include <cstdint>

namespace loopcore::detail {

/// A list that allocates nothing: it threads through each element's `previous` and `next`.
template <class T>
class List {
 public:
  bool empty() const { return size_ == 0; }
  std::uint32_t size() const { return size_; }
  T* front() const { return first_; }

  void push_back(T& element) {
    element.previous = last_;
    element.next = nullptr;
    (last_ ? last_->next : first_) = &element;
    last_ = &element;
    ++size_;
  }

  void remove(T& element) {
    (element.previous ? element.previous->next : first_) = element.next;
    (element.next ? element.next->previous : last_) = element.previous;
    --size_;
  }

  T& pop_front() {
    T& element = *first_;
    remove(element);
    return element;
  }

  /// Moves all of `other` to the end.
  void splice(List& other) {
    if (other.empty()) return;
    other.first_->previous = last_;
    (last_ ? last_->next : first_) = other.first_;
    last_ = other.last_;
    size_ += other.size_;
    other = {};
  }

 private:
  T* first_ = nullptr;
  T* last_ = nullptr;
  std::uint32_t size_ = 0;
};

}  // namespace loopcore::detail
