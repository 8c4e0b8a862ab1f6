#include "probes/runtimes/python/tasks.hpp"

#include "probes/process/cycle_detector.hpp"

namespace loopscope::probes::python {
namespace {

/// Of a future's callbacks, or of what one of them refers to.
constexpr std::size_t most_followed = 16;

}  // namespace

Address Tasks::current(Address state) const {
  if (layout_.thread.running_task != 0) return objects_.field(state, layout_.thread.running_task);
  const Address loop = interpreter_.running_loop(state);
  for (const auto& [key, task] : objects_.entries(interpreter_.task_tables().current)) {
    if (key == loop) return task;
  }
  return {};
}

bool Tasks::is_pending(Address future) const {
  return objects_.is(future, "_asyncio.Future") && memory_.get<int>(future + layout_.task.state) == 0;
}

std::vector<Address> Tasks::pending(Address state) const {
  std::vector<Address> tasks;
  if (layout_.thread.tasks != 0) {
    const Address list = state + layout_.thread.tasks;
    CycleDetector<Address> cycles;
    for (Address node = memory_.pointer(list);
         node && node != list && tasks.size() < most_tasks && !cycles.has_seen(node);
         node = memory_.pointer(node))
      tasks.push_back(node - layout_.task.node);
  } else {
    tasks = objects_.members(objects_.attribute(interpreter_.task_tables().scheduled, "data"), most_tasks);
    std::ranges::sort(tasks);
    for (Address& each : tasks) each = objects_.field(each, offset::content);
    // So each page is read once.
    std::ranges::sort(tasks);
  }
  const Address loop = interpreter_.running_loop(state);
  std::erase_if(tasks, [&](Address task) {
    return objects_.field(task, offset::future_loop) != loop || !is_pending(task);
  });
  return tasks;
}

std::string Tasks::name_of(Address task) const {
  constexpr std::size_t longest_name = 200;
  if (!is_task(task)) return {};
  const Address name = objects_.field(task, layout_.task.name);
  // From 3.12 it has only its number, until something asks for its name.
  const auto number = objects_.count(name);
  return number ? "Task-" + std::to_string(*number) : objects_.text(name, longest_name);
}

bool Tasks::is_in(const Snapshot& taken, Address task) const {
  if (!is_task(task)) return false;
  const Address own = objects_.field(task, layout_.task.coroutine) + layout_.coroutine_frame;
  return std::ranges::any_of(taken.frames, [&](const linked_frame& frame) {
    return frame.frame_pointer == own.value &&
           as_python(frame).code == reference_at(memory_, own + layout_.frame.code).value;
  });
}

/// A suspended frame has it on top of its stack.
Address Tasks::awaited_by(Address frame) const {
  const Address locals = frame + layout_.frame_locals;
  const Address top =
      layout_.minor >= 14
          ? memory_.pointer(frame + layout_.frame_stack_top)
          : locals + memory_.get<std::uint32_t>(frame + layout_.frame_stack_top).value_or(0) * word_size;
  return top > locals ? reference_at(memory_, top - word_size) : Address{};
}

trace::Stack Tasks::suspended_frames(Address task) const {
  constexpr std::size_t deepest = 256;
  trace::Stack stack;
  Address awaited = is_task(task) ? objects_.field(task, layout_.task.coroutine) : Address{};
  while (stack.size() < deepest) {
    const auto is = [&](std::string_view type) { return objects_.is(awaited, type); };
    if (is("coroutine_wrapper") || is("async_generator_asend") || is("async_generator_athrow"))
      awaited = objects_.field(awaited, offset::content);
    if (!is("coroutine") && !is("generator") && !is("async_generator")) break;
    // The byte is negative before the frame has begun and while it is suspended.
    constexpr std::uint64_t state_before_frame = 5;
    python_frame frame{.address = awaited.value + layout_.coroutine_frame};
    frame_cursor unused{};
    if (memory_.get<std::int8_t>(Address{frame.address} - state_before_frame).value_or(0) >= 0 ||
        !read_python_frame(&memory_, &layout_.frame, &frame, &unused))
      break;
    auto named = interpreter_.codes().describe(objects_, frame);
    if (!named) break;
    stack.emplace_back(std::move(*named)).async = true;
    awaited = awaited_by({frame.address});
  }
  std::ranges::reverse(stack);
  return stack;
}

std::vector<Address> Tasks::callbacks_of(Address future) const {
  if (!objects_.is(future, "_asyncio.Future"))
    return objects_.items(objects_.attribute(future, "_done_callbacks"), most_followed);
  std::vector<Address> callbacks{objects_.field(future, offset::future_first_callback)};
  // Each of the others comes with its context.
  for (const Address pair :
       objects_.items(objects_.field(future, offset::future_other_callbacks), most_followed))
    std::ranges::copy(objects_.items(pair, 1), std::back_inserter(callbacks));
  return callbacks;
}

/// For the callbacks by which asyncio joins futures: a TaskGroup's method, and the closures and partials of
/// gather, wait, wait_for, shield and wrap_future. What the program's own callbacks do is not known.
std::vector<Address> Tasks::futures_woken_by(Address callback) const {
  const bool is_method = objects_.is(callback, "method");
  const bool is_partial = objects_.is(callback, "functools.partial");
  const Address function = is_method || is_partial ? objects_.field(callback, offset::content) : callback;
  const auto named = interpreter_.codes().describe_function(objects_, function);
  if (!named || named->owner != trace::Frame::Owner::runtime) return {};
  if (is_method)
    return {objects_.attribute(objects_.field(callback, offset::bound_self), "_on_completed_fut")};
  if (is_partial) return objects_.items(objects_.field(callback, offset::partial_arguments), most_followed);
  std::vector<Address> cells =
      objects_.items(objects_.field(function, offset::function_closure), most_followed);
  for (Address& each : cells) each = objects_.field(each, offset::content);
  return cells;
}

/// The task that awaits the future, or else a plain future that follows from it.
Address Tasks::next_to_wake(Address future) const {
  for (const Address callback : callbacks_of(future)) {
    if (objects_.is(callback, "builtin_function_or_method")) {
      const Address task = objects_.field(callback, offset::bound_self);
      if (is_task(task) && objects_.field(task, layout_.task.awaited) == future) return task;
    }
    for (const Address other : futures_woken_by(callback)) {
      if (other != future && is_pending(other) && !is_task(other)) return other;
    }
  }
  return {};
}

trace::Stack Tasks::awaiting_frames(Address future) const {
  trace::Stack stack;
  std::set<Address> seen;
  while (stack.size() < TASK_AWAITING_FRAMES && seen.size() < TASK_AWAITING_FRAMES) {
    future = next_to_wake(future);
    if (!future || !seen.insert(future).second) break;
    std::ranges::move(suspended_frames(future), std::back_inserter(stack));
  }
  return stack;
}

}  // namespace loopscope::probes::python
