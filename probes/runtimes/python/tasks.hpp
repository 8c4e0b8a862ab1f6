#pragma once

#include "probes/runtimes/python/interpreter.hpp"

namespace loopscope::probes::python {

/// Reads asyncio's tasks, for one walk: it keeps the pages that it has read.
class Tasks {
 public:
  explicit Tasks(const Interpreter& interpreter)
      : interpreter_(interpreter),
        layout_(interpreter.layout()),
        memory_(interpreter.process().memory()),
        objects_(interpreter.objects(memory_)) {}

  /// The one that the thread's loop is running now, or null.
  Address current(Address state) const;
  /// Those of the thread's loop that are not done.
  std::vector<Address> pending(Address state) const;
  std::string name_of(Address task) const;
  /// Whether the snapshot shows its coroutine running.
  bool is_in(const Snapshot& taken, Address task) const;
  /// Where a task that is not running has left off: its coroutines, the innermost first.
  trace::Stack suspended_frames(Address task) const;
  /// The same of the task that waits for a future, then of the one that waits for that, and so on. The future
  /// may be a task, or an executor's.
  trace::Stack awaiting_frames(Address future) const;

  static constexpr std::size_t most_tasks = 200'000;

 private:
  bool is_task(Address object) const { return objects_.is(object, "_asyncio.Task"); }
  bool is_pending(Address future) const;
  Address awaited_by(Address frame) const;
  std::vector<Address> callbacks_of(Address future) const;
  std::vector<Address> futures_woken_by(Address callback) const;
  Address next_to_wake(Address future) const;

  const Interpreter& interpreter_;
  const Layout& layout_;
  CachedMemory memory_;
  Objects objects_;
};

}  // namespace loopscope::probes::python
