#include "probes/runtimes/stacks/snapshot.hpp"

#include <cstring>

#include "probes/runtimes/take_snapshot.h"

namespace loopscope::probes {

Snapshot take_snapshot(const Memory& memory, const loop_addresses& addresses,
                       const cpu_registers& registers) {
  Snapshot taken{{.registers = registers}};
  snapshot_head& head = taken.head;
  begin_snapshot(&memory, &addresses, &head);
  taken.stack.resize(head.stack_size);
  taken.frames.resize(head.frame_count);
  copy_stack(&memory, &head, taken.stack.data(), head.stack_size);
  copy_frames(&memory, &addresses, &head, taken.frames.data(), head.frame_count);
  taken.stack.resize(head.stack_size);
  taken.frames.resize(head.frame_count);
  return taken;
}

void Snapshot::set_task(const task_facts& task) {
  awaiting.assign(task.awaiting, task.awaiting + task.awaiting_count);
  if (task.has_request != 0) request = task.request;
}

TaskReader::TaskReader() = default;
TaskReader::~TaskReader() = default;

void TaskReader::add_to(Snapshot& taken, const Memory& memory, const loop_addresses& addresses) {
  if (taken.frames.empty()) return;
  if (!scratch_) scratch_ = std::make_unique<task_scratch>();
  constexpr std::uint64_t readings_per_epoch = 100;
  scratch_->head.epoch = readings_++ / readings_per_epoch << 1U;
  read_task(&memory, &addresses, &taken.head, scratch_.get());
  taken.set_task(scratch_->head.found);
}

bool StackCopy::read(Address from, void* out, std::size_t size) const {
  const std::uint64_t offset = from.value - taken_.head.stack_start;
  if (offset >= taken_.stack.size() || size > taken_.stack.size() - offset) return false;
  std::memcpy(out, &taken_.stack[offset], size);
  return true;
}

}  // namespace loopscope::probes
