#include "probes/runtimes/node/ticks.hpp"

#include "probes/runtimes/v8/functions.hpp"
#include "probes/runtimes/v8/objects.h"

namespace loopscope::probes::node {
namespace {

v8::Value callback_of_tick(const v8::Heap& heap, v8::Value candidate) {
  return heap.property(candidate, "args").is_object() ? heap.property(candidate, "callback") : v8::Value{};
}

v8::Value first_queued(const v8::Heap& heap, const tick_queue_route& route, v8::Value context) {
  const auto follow = [&](v8::Value object, std::uint32_t offset) {
    return heap.value_at({object.bits + offset});
  };
  const v8::Value buffer = follow(follow(context, route.context_queue), route.queue_tail);
  const v8::Value slots = heap.field(heap.property(buffer, "list"), V8_OBJECT_ELEMENTS);
  return heap.element(slots, follow(buffer, route.buffer_bottom).integer());
}

/// async_hooks keeps a stack of the things whose callbacks are running, whether or not any hook is on.
v8::Value running_resource(const v8::Heap& heap, v8::Value context) {
  const v8::Value hooks = heap.field(heap.variable(context, "emitBefore"), heap.layout().function_context);
  const v8::Value stack = heap.variable(hooks, "execution_async_resources");
  return heap.element(heap.field(stack, V8_OBJECT_ELEMENTS),
                      std::int64_t{heap.field(stack, V8_ARRAY_LENGTH).integer()} - 1);
}

}  // namespace

v8::Value callback_of_next_tick(const v8::Heap& heap, const tick_queue_route& route, const Snapshot& taken) {
  const v8::Value context = heap.field(heap.value_at({route.handle}), heap.layout().function_context);
  std::vector<Address> candidates{{running_resource(heap, context).bits},
                                  {first_queued(heap, route, context).bits}};
  // On its way from the queue to that stack, only a register or one of the innermost frames holds it.
  constexpr std::size_t innermost_words = 128;
  const auto& registers = taken.head.registers.value;
  for (const std::uint64_t value : registers) candidates.push_back({value});
  std::ranges::copy(heap.memory().words({registers[CPU_STACK_POINTER]}, innermost_words),
                    std::back_inserter(candidates));
  for (const Address candidate : candidates) {
    // A tick that is being made has no function yet.
    const v8::Value shared = v8::shared_info_of(heap, callback_of_tick(heap, {candidate.value}));
    if (shared.is_object()) return shared;
  }
  return {};
}

}  // namespace loopscope::probes::node
