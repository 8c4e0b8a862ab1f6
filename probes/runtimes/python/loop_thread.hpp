#pragma once

#include "probes/runtimes/python/stack_reader.hpp"

namespace loopscope::probes::python {

/// A collections.deque, at one instant.
struct DequeReading {
  std::uint64_t length = 0;
  std::uint64_t taken = 0;  ///< a running total
};

std::optional<DequeReading> read_deque(const Objects& objects, Address deque);

/// What is the same for asyncio's own loop and for uvloop: the thread's stacks, its tasks and its GIL.
class LoopThread {
 public:
  LoopThread(const Interpreter& interpreter, NativeFrames& native, Address state)
      : interpreter_(interpreter), state_(state), stacks_(interpreter, native, state) {}

  const Interpreter& interpreter() const { return interpreter_; }
  Address state() const { return state_; }
  Address running_loop() const { return interpreter_.running_loop(state_); }
  std::string name() const { return interpreter_.thread_name_in(interpreter_.snapshot_of(state_)); }
  StackReader& stacks() { return stacks_; }
  /// `ready` is the loop's deque of callbacks.
  void add_depths(Address ready, QueueDepths& depths);
  void add_addresses(loop_addresses& addresses) const { interpreter_.add_addresses(state_, addresses); }
  std::optional<GilWait> gil_wait(const Sleep& sleep) const { return interpreter_.gil_wait(state_, sleep); }
  std::vector<trace::Task> tasks() const;

 private:
  const Interpreter& interpreter_;
  Address state_;
  StackReader stacks_;
  DutyCycle task_counts_{{.per_cost = 1000, .least = std::chrono::milliseconds(50)}};
  std::uint64_t task_count_ = 0;
};

}  // namespace loopscope::probes::python
