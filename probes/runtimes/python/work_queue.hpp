#pragma once

#include <deque>

#include "probes/process/time_source.hpp"
#include "probes/runtimes/python/objects.hpp"

namespace loopscope::probes::python {

/// Follows the queue.SimpleQueue in which an executor's jobs wait. They hold no time of their own.
class WorkQueue {
 public:
  explicit WorkQueue(const Layout& layout) : layout_(layout) {}

  void read(const Objects& objects, Address queue, Instant now);
  /// As of the last reading, the oldest first. A longer queue's newest jobs are only counted.
  const std::vector<Address>& jobs() const { return jobs_; }
  std::uint64_t length() const { return length_; }
  /// The first job has waited at least this long.
  trace::Duration oldest_wait(Instant now) const {
    return marks_.empty() ? trace::Duration{} : now - marks_.front().seen;
  }

 private:
  /// The job that was last at one reading. While it waits, so has the first job since then.
  struct Mark {
    Address job;
    std::uint64_t identity = 0;
    std::uint64_t slot = 0;      ///< in the ring
    std::uint64_t capacity = 0;  ///< of the ring then
    Instant seen;
  };

  void read_jobs(const Objects& objects, Address queue);
  Mark mark_of(const Objects& objects, std::size_t index, Instant now) const;
  bool is_waiting(const Objects& objects, const Mark& mark) const;

  const Layout& layout_;
  std::vector<Address> jobs_;
  std::uint64_t length_ = 0;
  std::uint64_t first_slot_ = 0;
  std::uint64_t capacity_ = 0;  ///< 0 before 3.13, where the queue is a list
  std::deque<Mark> marks_;
};

}  // namespace loopscope::probes::python
