#include "probes/runtimes/python/loop_thread.hpp"

#include "probes/runtimes/python/tasks.hpp"

namespace loopscope::probes::python {

std::optional<DequeReading> read_deque(const Objects& objects, Address deque) {
  struct Head {
    std::uint64_t length, left_block, right_block, left_index, right_index;
    std::uint64_t changes;  ///< one for each item that is added or taken
  };
  const auto head = objects.is(deque, "collections.deque")
                        ? objects.memory().get<Head>(deque + offset::length)
                        : std::nullopt;
  // The length changes first, and rounding up keeps the total from going back meanwhile.
  return head ? std::optional(DequeReading{head->length, (head->changes - head->length + 1) / 2})
              : std::nullopt;
}

void LoopThread::add_depths(Address ready, QueueDepths& depths) {
  if (const auto callbacks = read_deque(interpreter_.objects(), ready))
    depths[static_cast<std::size_t>(trace::Queue::ready)] = callbacks->length;
  if (const Instant now = Clock::now(); task_counts_.is_due(now)) {
    const DutyCycle::Run count(task_counts_, now);
    task_count_ = Tasks(interpreter_).pending(state_).size();
  }
  depths[static_cast<std::size_t>(trace::Queue::tasks)] = task_count_;
}

std::vector<trace::Task> LoopThread::tasks() const {
  const Tasks tasks(interpreter_);
  const Address current = tasks.current(state_);
  std::vector<trace::Task> found;
  for (const Address task : tasks.pending(state_))
    found.push_back({tasks.name_of(task), task == current, tasks.suspended_frames(task)});
  return found;
}

}  // namespace loopscope::probes::python
