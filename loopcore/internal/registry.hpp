// The state that other threads, and tracers outside the process, read while the loops run.
#pragma once

#include <atomic>
#include <type_traits>

#include "loopcore/function.hpp"
#include "trace/loopcore_abi.hpp"

namespace loopcore::detail {

using loopscope::trace::loopcore_abi::LoopStatus;
using loopscope::trace::loopcore_abi::PoolStatus;

/// Each field has one writer at a time, which may read it plainly.
template <class T>
void publish(T& field, std::type_identity_t<T> value) {
  std::atomic_ref(field).store(value, std::memory_order_relaxed);
}

template <class T>
void add(T& field, int amount = 1) {
  publish(field, field + amount);
}

/// Empty while it holds Location{}.
class SharedLocation {
 public:
  void set(Location where) { where_.store(where, std::memory_order_relaxed); }
  Location get() const { return where_.load(std::memory_order_relaxed); }

 private:
  std::atomic<Location> where_{};
};

/// A loop's entry in the registry, for as long as it lives.
class PublishedLoop : public LoopStatus {
 public:
  explicit PublishedLoop(int epoll);
  PublishedLoop(const PublishedLoop&) = delete;
  ~PublishedLoop();

  SharedLocation running;
  SharedLocation immediate;
  SharedLocation idle;
};

PoolStatus& pool_status();

}  // namespace loopcore::detail
