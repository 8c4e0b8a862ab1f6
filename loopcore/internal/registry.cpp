#include "loopcore/internal/registry.hpp"

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "loopcore/internal/markers.hpp"
#include "loopcore/internal/system.hpp"

namespace loopcore {
namespace {

using detail::LoopStatus;

[[gnu::section(".loopcore"), gnu::used]] constinit loopscope::trace::loopcore_abi::Registry registry{
    .library_version = {LOOPCORE_VERSION}};
/// Guards the registry's loops, and keeps each alive while it is read.
constinit std::mutex registry_mutex;

template <class T>
T peek(const T& field) {
  return std::atomic_ref(const_cast<T&>(field)).load(std::memory_order_relaxed);
}

LoopStatus copy_of(const LoopStatus& status) {
  LoopStatus copy{.iterations = peek(status.iterations),
                  .ready = peek(status.ready),
                  .last_poll_ns = peek(status.last_poll_ns),
                  .waiting_since_ns = peek(status.waiting_since_ns),
                  .waited_ns = peek(status.waited_ns),
                  .callbacks_run = peek(status.callbacks_run),
                  .ticks_run = peek(status.ticks_run),
                  .microtasks_run = peek(status.microtasks_run),
                  .referenced = peek(status.referenced),
                  .idle_handles = peek(status.idle_handles),
                  .last_ready_fd = peek(status.last_ready_fd),
                  .tid = status.tid,
                  .epoll_fd = status.epoll_fd,
                  .phase = peek(status.phase),
                  .in_microtask = peek(status.in_microtask)};
  std::ranges::transform(status.depths, copy.depths.begin(), peek<std::uint32_t>);
  return copy;
}

std::optional<Location> location_in(const detail::SharedLocation& shared) {
  const Location where = shared.get();
  return where.line() != 0 ? std::optional(where) : std::nullopt;
}

}  // namespace

detail::PublishedLoop::PublishedLoop(int epoll)
    : LoopStatus{.last_poll_ns = now_ns(), .tid = gettid(), .epoll_fd = epoll} {
  const std::lock_guard lock(registry_mutex);
  auto* slot = std::ranges::find(registry.loops, nullptr);
  if (slot == registry.loops.end())
    throw std::length_error("loopcore: a process may have 1024 loops at once; destroy one first");
  *slot = this;
  registry.loop_slots = std::max<std::uint32_t>(registry.loop_slots, slot - registry.loops.begin() + 1);
  note(Marker::loop_made, word_of(*slot));
}

detail::PublishedLoop::~PublishedLoop() {
  const std::lock_guard lock(registry_mutex);
  note(Marker::loop_destroyed, word_of(std::exchange(*std::ranges::find(registry.loops, this), nullptr)));
}

detail::PoolStatus& detail::pool_status() { return registry.pool; }

std::vector<journal::LoopView> journal::loops() {
  std::vector<LoopView> views;
  const std::lock_guard lock(registry_mutex);
  for (std::uint32_t slot = 0; slot < registry.loop_slots; ++slot) {
    if (const auto* loop = static_cast<const detail::PublishedLoop*>(registry.loops[slot])) {
      views.push_back({detail::word_of(registry.loops[slot]), copy_of(*loop), location_in(loop->running),
                       location_in(loop->immediate), location_in(loop->idle)});
    }
  }
  return views;
}

}  // namespace loopcore
