#include "probes/runtimes/python/work_queue.hpp"

#include <algorithm>

namespace loopscope::probes::python {

void WorkQueue::read_jobs(const Objects& objects, Address queue) {
  constexpr std::uint64_t most_jobs = 100'000;
  constexpr std::uint64_t longest_queue = 1U << 30U;
  const Memory& memory = objects.memory();
  jobs_.clear();
  length_ = 0;
  if (!objects.is(queue, "_queue.SimpleQueue")) return;
  struct Ring {
    std::uint64_t next_slot, first_slot;
    Address slots;
    std::uint64_t capacity, length;
  } ring{};
  if (layout_.minor >= 13) {
    ring = memory.get<Ring>(queue + 24).value_or(Ring{});
    capacity_ = ring.capacity;
  } else {
    // A list, and how many of its items have been taken.
    const Address list = objects.field(queue, 32);
    ring.first_slot = objects.field(queue, 40).value;
    ring.slots = objects.field(list, offset::length + word_size);
    ring.capacity = objects.field(list, offset::length).value;
    ring.length = ring.capacity - std::min(ring.first_slot, ring.capacity);
  }
  if (ring.length == 0 || ring.length > std::min(ring.capacity, longest_queue) ||
      ring.first_slot >= ring.capacity)
    return;
  first_slot_ = ring.first_slot;
  const std::uint64_t wanted = std::min(ring.length, most_jobs);
  const std::uint64_t before_end = std::min(wanted, ring.capacity - ring.first_slot);
  jobs_ = memory.words(ring.slots + ring.first_slot * word_size, before_end);
  std::ranges::copy(memory.words(ring.slots, wanted - before_end), std::back_inserter(jobs_));
  // None tells the threads to end.
  while (!jobs_.empty() && objects.is(jobs_.back(), "NoneType")) jobs_.pop_back();
  length_ = ring.length - (wanted - jobs_.size());
}

/// A new job mostly gets the memory of one just done, so its address does not tell it from that. Up to 3.13
/// each dict has a version that no other has, and a job has a dict of keyword arguments. From 3.13, a job
/// keeps its slot for as long as the ring keeps its size.
WorkQueue::Mark WorkQueue::mark_of(const Objects& objects, std::size_t index, Instant now) const {
  constexpr std::uint64_t dict_version = 24;
  const Address job = jobs_[index];
  const std::uint64_t version =
      layout_.minor <= 13 ? objects.field(objects.attribute(job, "kwargs"), dict_version).value : 0;
  return {job, version ^ objects.attribute(job, "future").value,
          capacity_ != 0 ? (first_slot_ + index) % capacity_ : 0, capacity_, now};
}

bool WorkQueue::is_waiting(const Objects& objects, const Mark& mark) const {
  const auto found = std::ranges::find(jobs_, mark.job);
  if (found == jobs_.end()) return false;
  const Mark fresh = mark_of(objects, found - jobs_.begin(), mark.seen);
  return fresh.identity == mark.identity && (fresh.capacity != mark.capacity || fresh.slot == mark.slot);
}

void WorkQueue::read(const Objects& objects, Address queue, Instant now) {
  constexpr std::size_t most_marks = 100'000;
  read_jobs(objects, queue);
  while (!marks_.empty() && !is_waiting(objects, marks_.front())) marks_.pop_front();
  if (!jobs_.empty() && marks_.size() < most_marks && (marks_.empty() || marks_.back().job != jobs_.back()))
    marks_.push_back(mark_of(objects, jobs_.size() - 1, now));
}

}  // namespace loopscope::probes::python
