// A loop's life, and its queues.
#include "loopcore/internal/core.hpp"

#include <stdexcept>

namespace loopcore::detail {
namespace {

constexpr Duration shortest_delay = std::chrono::milliseconds(1);

thread_local Core* thread_core = nullptr;

}  // namespace

Core::ThreadClaim::ThreadClaim(Core& core) {
  if (thread_core) throw std::logic_error("loopcore: this thread has a loop already; use Loop::current()");
  thread_core = &core;
}

Core::ThreadClaim::~ThreadClaim() { thread_core = nullptr; }

Core::Core(Loop& loop, LoopOptions options)
    : loop_(loop), cap_(options.max_callbacks_per_phase != 0 ? options.max_callbacks_per_phase : INT64_MAX) {}

Core* Core::current_if_any() { return thread_core; }

Core& Core::current() {
  if (!thread_core) throw std::logic_error("loopcore: this thread has no loop; make a loopcore::Loop first");
  return *thread_core;
}

void Core::close_everything() {
  // Dropping a callback runs destructors, which may schedule more.
  for (bool found = true; found;) {
    found = static_cast<bool>(std::exchange(on_uncaught_, {}));
    found |= reactor_.close_all();
    for (; !timers_.empty(); found = true) timers_.first().close();
    for (TaskQueue& queue : queues_) {
      for (; !queue.tasks.empty(); found = true) queue.tasks.front()->close();
    }
    for (; !ticks_.empty(); found = true) ticks_.pop_front();
    for (; !microtasks_.empty(); found = true) microtasks_.pop_front();
    for (; !rejections_.empty(); found = true) rejections_.pop_front();
  }
}

Task* Core::schedule(TaskKind kind, Callback&& callback, Location where, Duration delay) {
  auto* task = new Task(*this, kind, non_empty(std::move(callback)), where);
  if (task->is_timer()) {
    task->period_ns = std::max(delay, shortest_delay).count();
    const std::uint64_t deadline_ns = now_ns() + task->period_ns;
    timers_.push(*task, deadline_ns);
    // As in Node, an interval goes behind the timers of its own delay that its callback sets.
    if (Task* interval = running_interval_;
        interval && interval->is_open() && interval->period_ns == task->period_ns) {
      timers_.remove(*interval);
      timers_.push(*interval, deadline_ns);
    }
  } else {
    task->round = queue_of(kind).round;
    queue_of(kind).tasks.push_back(*task);
  }
  publish_queue(kind);
  return task;
}

void Core::unschedule(Task& task) {
  if (task.is_timer()) {
    timers_.remove(task);
  } else {
    queue_of(task.kind).tasks.remove(task);
  }
  publish_queue(task.kind);
}

void Task::close() {
  core().unschedule(*this);
  const auto share = leave_loop();
  callback = {};
}

void Core::publish_queue(TaskKind kind) {
  if (kind >= TaskKind::timeout) return publish(depth(Queue::timers), timers_.size());
  const List<Task>& tasks = queue_of(kind).tasks;
  const Location first = tasks.empty() ? Location{} : tasks.front()->where;
  switch (kind) {
    case TaskKind::pending:
      return publish(depth(Queue::pending), tasks.size());
    case TaskKind::closing:
      return publish(depth(Queue::closing), tasks.size());
    case TaskKind::immediate:
      status_.immediate.set(first);
      return publish(depth(Queue::immediate), tasks.size());
    case TaskKind::idle:
      status_.idle.set(first);
      return publish(status_.idle_handles, tasks.size());
    default:
      return;
  }
}

void Core::queue_job(Queue queue, Callback&& callback, Location where) {
  Ring<QueuedJob>& jobs = queue == Queue::next_tick ? ticks_ : microtasks_;
  jobs.push_back({non_empty(std::move(callback)), where});
  publish(depth(queue), jobs.size());
}

// As in Node: every tick, then every microtask, and again until both are empty. Only then is a rejection
// known to be unhandled.
[[gnu::noinline]] void Core::drain() {
  report_depth(Queue::next_tick);
  report_depth(Queue::microtask);
  mark_drain(static_cast<std::uint64_t>(ticks_.empty() ? Queue::microtask : Queue::next_tick));
  const AtExit end([this] {
    publish(status_.in_microtask, false);
    mark_drain_end();
  });
  while (has_jobs()) {
    run_jobs(ticks_, Queue::next_tick, status_.ticks_run);
    run_jobs(microtasks_, Queue::microtask, status_.microtasks_run);
    if (!ticks_.empty() || rejections_.empty()) continue;
    if (const auto rejected = rejections_.pop_front(); !rejected->is_handled())
      report_uncaught(rejected->exception());
  }
}

void Core::run_jobs(Ring<QueuedJob>& jobs, Queue queue, std::uint64_t& count) {
  while (!jobs.empty()) {
    QueuedJob job = jobs.pop_front();
    publish(depth(queue), jobs.size());
    publish(status_.in_microtask, queue == Queue::microtask);
    add(count);
    run_guarded(job.where, job.callback);
  }
}

[[gnu::noinline]] void Core::report_uncaught(const std::exception_ptr& exception) {
  if (!on_uncaught_) std::rethrow_exception(exception);
  auto handler = std::exchange(on_uncaught_, {});
  const AtExit put_back([&] {
    if (!on_uncaught_) on_uncaught_ = std::move(handler);
  });
  handler(exception);
}

}  // namespace loopcore::detail
