#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "probes/runtimes/snapshot.h"
#include "probes/runtimes/task.h"
#include "trace/event.hpp"

union task_scratch;

namespace loopscope::probes {

/// For a thread that sleeps until it gets its interpreter's global lock: who has that, and is doing what.
struct GilWait {
  std::optional<trace::NamedThread> holder;
  std::vector<linked_frame> frames;
};

/// A thread at one instant.
struct Snapshot {
  snapshot_head head{};
  std::vector<linked_frame> frames;  ///< the innermost first
  std::vector<std::uint8_t> stack;   ///< from `head.stack_start`
  std::vector<awaiting_frame> awaiting;
  std::optional<request_facts> request;
  std::optional<GilWait> gil_wait;

  void set_task(const task_facts& task);
  /// Whether the frames go on from another place, or end early, after the inner ones.
  bool is_cut() const { return head.outer.depth != 0; }
  /// Whether the language is not on the stack, or has called out to native code and noted where it left off.
  bool is_outside_language() const { return frames.empty() || frames.front().program_counter == 0; }
  std::optional<std::uint64_t> tick_depth() const {
    return head.has_tick_depth ? std::optional(head.tick_depth) : std::nullopt;
  }
  std::size_t bytes() const { return sizeof *this + frames.size() * sizeof(linked_frame) + stack.size(); }
};

/// Takes from outside what the eBPF programs take from within. The thread must stand still.
Snapshot take_snapshot(const Memory& memory, const loop_addresses& addresses, const cpu_registers& registers);

/// Adds to a thread's snapshots the functions that await it, and its request.
class TaskReader {
 public:
  TaskReader();
  ~TaskReader();
  TaskReader(const TaskReader&) = delete;
  TaskReader& operator=(const TaskReader&) = delete;

  /// The thread must still stand where it did.
  void add_to(Snapshot& taken, const Memory& memory, const loop_addresses& addresses);

 private:
  std::unique_ptr<task_scratch> scratch_;  ///< made on first use
  std::uint64_t readings_ = 0;
};

/// The part of the target's memory that a snapshot holds.
class StackCopy final : public Memory {
 public:
  explicit StackCopy(const Snapshot& taken) : taken_(taken) {}
  bool read(Address from, void* out, std::size_t size) const override;

 private:
  const Snapshot& taken_;
};

}  // namespace loopscope::probes
