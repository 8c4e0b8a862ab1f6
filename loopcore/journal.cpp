#include "loopcore/journal.hpp"

#include <algorithm>
#include <memory>
#include <mutex>

#include "loopcore/internal/markers.hpp"
#include "loopcore/internal/stamps.hpp"

namespace loopcore {
namespace {

using journal::Record;
using journal::ring_capacity;

/// One thread writes, and whoever holds the Rings' mutex reads. Its records have stamps in place of times.
struct ThreadRing {
  explicit ThreadRing(bool reads_counter) : by_counter(reads_counter) {}

  const bool by_counter;
  const std::int32_t tid = gettid();
  /// Left uninitialised, so that a thread pays only for the pages that it reaches.
  const std::unique_ptr<Record[]> records = std::make_unique_for_overwrite<Record[]>(ring_capacity);
  std::atomic<std::uint64_t> written = 0;
  std::atomic<bool> thread_ended = false;
  alignas(64) std::atomic<std::uint64_t> read = 0;
  /// Nothing is written while this is above zero, so a gap lies at the end of its batch.
  std::atomic<std::uint64_t> dropped = 0;
};

struct Rings {
  const bool by_counter = detail::is_counter_sound();
  std::mutex mutex;
  std::vector<std::unique_ptr<ThreadRing>> all;
  detail::StampScale scale;
};

Rings& rings() {
  static auto* const instance = new Rings;  // Pool threads outlive static destructors.
  return *instance;
}

thread_local ThreadRing* own_ring = nullptr;
thread_local bool is_thread_ending = false;

[[gnu::noinline]] ThreadRing* open_ring() {
  if (is_thread_ending) return nullptr;
  thread_local const detail::AtExit retire([] {
    is_thread_ending = true;
    if (own_ring) std::exchange(own_ring, nullptr)->thread_ended.store(true, std::memory_order_release);
  });
  const std::lock_guard lock(rings().mutex);
  return own_ring = rings().all.emplace_back(std::make_unique<ThreadRing>(rings().by_counter)).get();
}

journal::Batch take_batch(ThreadRing& ring) {
  // Once a drop is seen, `written` stands still until the count is cleared.
  const bool has_gap = ring.dropped.load(std::memory_order_acquire) != 0;
  const std::uint64_t end = ring.written.load(std::memory_order_acquire);
  std::uint64_t at = ring.read.load(std::memory_order_relaxed);
  journal::Batch batch{ring.tid};
  batch.records.reserve(end - at);
  while (at != end) {
    const Record* first = &ring.records[at % ring_capacity];
    const std::uint64_t count = std::min(end - at, ring_capacity - at % ring_capacity);
    batch.records.insert(batch.records.end(), first, first + count);
    at += count;
  }
  ring.read.store(end, std::memory_order_release);
  if (has_gap) batch.dropped = ring.dropped.exchange(0);
  return batch;
}

}  // namespace

std::atomic<bool> detail::journalling = false;

[[gnu::noinline]] void detail::append_record(Marker marker, std::uint64_t first, std::uint64_t second,
                                             std::uint64_t third) {
  ThreadRing* ring = own_ring ? own_ring : open_ring();
  if (!ring) return;
  const std::uint64_t at = ring->written.load(std::memory_order_relaxed);
  if (ring->dropped.load(std::memory_order_relaxed) != 0 ||
      at - ring->read.load(std::memory_order_acquire) == ring_capacity) {
    ring->dropped.fetch_add(1, std::memory_order_release);
    return;
  }
  // These follow a marker of another thread, and must not be stamped before it.
  if (marker == Marker::job_start || marker == Marker::job_callback) finish_loads();
  ring->records[at % ring_capacity] = {read_stamp(ring->by_counter), marker, first, second, third};
  ring->written.store(at + 1, std::memory_order_release);
}

bool journal::start() {
  static std::mutex starting;
  const std::lock_guard lock(starting);
  if (detail::journalling) return false;
  drain();
  detail::journalling = true;
  return true;
}

void journal::stop() { detail::journalling = false; }

std::vector<journal::Batch> journal::drain() {
  std::vector<Batch> batches;
  const std::lock_guard lock(rings().mutex);
  for (auto& ring : rings().all) {
    const bool is_last_batch = ring->thread_ended.load(std::memory_order_acquire);
    Batch batch = take_batch(*ring);
    if (!batch.records.empty() || batch.dropped != 0) batches.push_back(std::move(batch));
    if (is_last_batch) ring.reset();
  }
  std::erase(rings().all, nullptr);
  rings().scale.extend(detail::StampScale::anchor_now(rings().by_counter));
  for (Batch& batch : batches) {
    std::uint64_t latest = 0;
    for (Record& record : batch.records)
      record.time_ns = latest = std::max(latest, rings().scale.time_of(record.time_ns));
  }
  return batches;
}

}  // namespace loopcore
