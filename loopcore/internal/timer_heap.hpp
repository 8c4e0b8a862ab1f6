#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "loopcore/internal/task.hpp"

namespace loopcore::detail {

/// A min-heap by deadline, first in first out among equals. With four children to a node and the keys in
/// the array, a step down reads two cache lines and no task.
class TimerHeap {
 public:
  bool empty() const { return entries_.empty(); }
  std::uint32_t size() const { return entries_.size(); }
  Task& first() const { return *entries_.front().task; }
  std::uint64_t first_deadline_ns() const { return entries_.front().deadline_ns; }

  void push(Task& task, std::uint64_t deadline_ns) {
    entries_.emplace_back();
    sift_up(entries_.size() - 1, {deadline_ns, pushed_++, &task});
  }

  void remove(const Task& task) {
    const Entry last = entries_.back();
    entries_.pop_back();
    if (last.task != &task) sift_up(sink_hole(task.heap_index), last);
  }

 private:
  static constexpr std::size_t arity = 4;

  struct Entry {
    std::uint64_t deadline_ns;
    std::uint64_t order;
    Task* task;

    bool operator<(const Entry& other) const {
      return deadline_ns != other.deadline_ns ? deadline_ns < other.deadline_ns : order < other.order;
    }
  };

  void place(std::size_t index, const Entry& entry) {
    entries_[index] = entry;
    entry.task->heap_index = index;
  }

  void sift_up(std::size_t hole, const Entry& entry) {
    for (; hole > 0 && entry < entries_[(hole - 1) / arity]; hole = (hole - 1) / arity)
      place(hole, entries_[(hole - 1) / arity]);
    place(hole, entry);
  }

  /// Moves a hole down to a leaf, and returns where that is.
  std::size_t sink_hole(std::size_t hole) {
    while (hole * arity + 1 < entries_.size()) {
      const Entry* children = &entries_[hole * arity + 1];
      const Entry* least =
          std::min_element(children, children + std::min(arity, entries_.size() - (hole * arity + 1)));
      place(hole, *least);
      hole = least - entries_.data();
    }
    return hole;
  }

  std::vector<Entry> entries_;
  std::uint64_t pushed_ = 0;
};

}  // namespace loopcore::detail
