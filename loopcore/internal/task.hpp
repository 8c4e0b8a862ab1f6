#pragma once

#include <cstdint>

#include "loopcore/handle.hpp"
#include "loopcore/internal/list.hpp"

namespace loopcore::detail {

/// The first six wait in a TaskQueue each, and the timers in the heap.
enum class TaskKind : std::uint8_t { pending, idle, prepare, immediate, check, closing, timeout, interval };

/// A callback that waits for its phase.
class Task final : public Resource {
 public:
  Task(Core& core, TaskKind task_kind, Callback&& function, Location origin)
      : callback(std::move(function)), where(origin), kind(task_kind) {
    open(core);
    set_active(true);
  }

  void close() override;
  bool is_timer() const { return kind >= TaskKind::timeout; }

  Callback callback;
  Location where;
  TaskKind kind;
  std::uint32_t heap_index = 0;
  std::uint64_t period_ns = 0;
  std::uint64_t round = 0;  ///< of its queue, when it joined or last ran
  Task* previous = nullptr;
  Task* next = nullptr;
};

/// A phase starts a new round and runs only the tasks of earlier ones, so it always ends.
struct TaskQueue {
  List<Task> tasks;
  std::uint64_t round = 0;
};

}  // namespace loopcore::detail
