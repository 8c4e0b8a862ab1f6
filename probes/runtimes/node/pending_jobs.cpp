#include "probes/runtimes/node/pending_jobs.hpp"

namespace loopscope::probes::node {

std::optional<JobListLayout> JobListLayout::of(const Module& module, const Memory& memory) {
  const auto offset = [&](const std::string& name) {
    return memory.get<std::uint64_t>(module.locate("nodedbg_offset_" + name));
  };
  const auto list = offset("Environment__req_wrap_queue___Environment_ReqWrapQueue");
  const auto head = offset("Environment_ReqWrapQueue__head___ListNode_ReqWrapQueue");
  const auto previous = offset("ListNode_ReqWrap__prev___uintptr_t");
  const auto link = offset("ReqWrap__req_wrap_queue___ListNode_ReqWrapQueue");
  const auto handle = offset("BaseObject__persistent_handle___v8_Persistent_v8_Object");
  if (!list || !head || !previous || !link || !handle) return std::nullopt;
  return JobListLayout{*list + *head, *previous, *link, *handle};
}

v8::Value newest_job_callback_in(const v8::Heap& heap, const JobListLayout& layout, Address environment) {
  const Memory& memory = heap.memory();
  const Address head = environment + layout.head;
  const Address newest = memory.pointer(head + layout.previous);
  if (newest == head) return {};
  const v8::Value request = heap.value_at(memory.pointer(newest - layout.link + layout.handle));
  const v8::Value wrapper = heap.property(request, "oncomplete");
  if (!heap.is_function(wrapper)) return {};
  // That is a function of Node's, which holds the caller's under one of two names.
  const v8::Value context = heap.field(wrapper, heap.layout().function_context);
  const v8::Value callback = heap.variable(context, "cb");
  return callback.is_object() ? callback : heap.variable(context, "callback");
}

}  // namespace loopscope::probes::node
