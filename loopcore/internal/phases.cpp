// The loop itself. A phase with nothing to do is passed over, and costs neither a marker nor a clock reading.
#include <climits>
#include <stdexcept>

#include "loopcore/internal/core.hpp"
#include "loopcore/internal/mailbox.hpp"

namespace loopcore::detail {
namespace {

/// As in libuv: a chain of writes that finish at once gets this far before the loop moves on.
constexpr int pending_passes_after_poll = 8;
constexpr std::uint64_t ns_per_ms = 1'000'000;

}  // namespace

// Flattened, because calls would otherwise be a tenth of an empty iteration.
[[gnu::flatten]] bool Core::run(RunMode mode) {
  if (current_if_any() != this) throw std::logic_error("loopcore: run a loop on the thread that made it");
  if (running_) throw std::logic_error("loopcore: the loop is running; do not call run() from a callback");
  running_ = true;
  const AtExit leave([this] {
    running_ = stopping_ = false;
    status_.running.set({});
    if (mailbox && std::uncaught_exceptions() != 0) mailbox->notify();
    enter(Phase::outside, now_ns());
  });
  mark_run(word_of(static_cast<LoopStatus*>(&status_)));
  if (status_.phase == Phase::startup) announce(Phase::startup);

  if (has_jobs()) drain();
  if (mode == RunMode::to_end && is_alive() && !stopping_) run_timers();
  while (is_alive() && !stopping_) {
    iterate(mode);
    if (mode != RunMode::to_end) break;
  }
  return is_alive();
}

void Core::iterate(RunMode mode) {
  // A caller who asks for one iteration gets control back as soon as something has happened.
  const bool may_sleep = mode == RunMode::to_end || (mode == RunMode::once && !has_tasks(TaskKind::pending) &&
                                                     !has_tasks(TaskKind::idle));
  budget_ = cap_;
  run_pending();
  run_idle();
  run_prepare();
  poll(may_sleep ? poll_timeout_ms() : 0);
  budget_ = cap_;
  for (int pass = 0; pass < pending_passes_after_poll && has_tasks(TaskKind::pending); ++pass) run_pending();
  run_check();
  run_closing();
  run_timers();
}

void Core::run_pending() {
  report_depth(Queue::pending);
  if (!has_tasks(TaskKind::pending)) return;
  if (status_.phase != Phase::pending) enter(Phase::pending, now_ns());
  run_tasks(TaskKind::pending);
}

void Core::run_idle() {
  add(status_.iterations);
  announce(Phase::idle);  // Even when it is empty, since tracers count iterations by it.
  if (!has_tasks(TaskKind::idle)) return;
  start_timing(Phase::idle, now_ns());
  budget_ = cap_;
  run_tasks(TaskKind::idle);
}

void Core::run_prepare() {
  if (!has_tasks(TaskKind::prepare)) return;
  enter(Phase::prepare, now_ns());
  budget_ = cap_;
  run_tasks(TaskKind::prepare);
}

int Core::poll_timeout_ms() {
  if (stopping_ || !is_alive() || has_tasks(TaskKind::pending) || has_tasks(TaskKind::idle) ||
      has_tasks(TaskKind::immediate) || has_tasks(TaskKind::closing)) {
    return 0;
  }
  if (timers_.empty()) return -1;
  const std::uint64_t deadline = timers_.first_deadline_ns();
  const std::uint64_t left = deadline - std::min(deadline, now_ns());
  return static_cast<int>(std::min<std::uint64_t>((left + ns_per_ms - 1) / ns_per_ms, INT_MAX));
}

void Core::poll(int timeout_ms) {
  report_depth(Queue::active_requests);
  const bool sleeps = timeout_ms != 0;
  std::uint64_t now = now_ns();
  enter(sleeps ? Phase::poll_wait : Phase::poll, now);
  if (sleeps) publish(status_.waiting_since_ns, now);

  const std::uint32_t ready = reactor_.wait(timeout_ms, std::min<std::int64_t>(cap_, UINT32_MAX));

  if (sleeps) now = now_ns();
  publish(status_.last_poll_ns, now);
  if (sleeps) {
    const std::uint64_t slept = now - status_.waiting_since_ns;
    publish(status_.waiting_since_ns, 0);
    publish(status_.waited_ns, status_.waited_ns + slept);
    publish(status_.phase, Phase::poll);
    start_timing(Phase::poll, now);
  }
  mark_polled(ready);
  if (ready == 0) return;
  publish(status_.ready, status_.ready + ready);
  publish(status_.last_ready_fd, reactor_.ready_fd(ready - 1));

  // Under a cap, one callback is set aside for each descriptor, so that none starves.
  budget_ = cap_ - ready;
  for (std::uint32_t index = 0; index < ready; ++index) {
    ++budget_;
    reactor_.dispatch(index);
  }
}

void Core::run_check() {
  report_depth(Queue::immediate);
  if (!has_tasks(TaskKind::immediate) && !has_tasks(TaskKind::check)) return;
  enter(Phase::check, now_ns());
  budget_ = cap_;
  // Under a cap the two kinds take turns to go first, so that neither starves.
  const bool handles_first = cap_ != INT64_MAX && status_.iterations % 2 == 0;
  run_tasks(handles_first ? TaskKind::check : TaskKind::immediate);
  run_tasks(handles_first ? TaskKind::immediate : TaskKind::check);
}

void Core::run_closing() {
  report_depth(Queue::closing);
  if (!has_tasks(TaskKind::closing)) return;
  enter(Phase::close, now_ns());
  budget_ = cap_;
  run_tasks(TaskKind::closing);
}

void Core::run_timers() {
  report_depth(Queue::timers);
  if (timers_.empty()) return;
  const std::uint64_t now = now_ns();
  if (timers_.first_deadline_ns() > now) return;
  enter(Phase::timers, now);
  // The first timer has a marker, and so has one that those before it have made a millisecond later still.
  std::uint64_t notable_ns = 0;
  for (budget_ = cap_; may_run_more() && !timers_.empty() && timers_.first_deadline_ns() <= now;) {
    if (const std::uint64_t late_ns = now_ns() - timers_.first_deadline_ns(); late_ns >= notable_ns) {
      mark_timer(late_ns);
      notable_ns = late_ns + 1'000'000;
    }
    const Ref<Task> timer(&timers_.first());
    if (timer->kind == TaskKind::timeout) {
      run_once(*timer);
    } else {
      timers_.remove(*timer);
      timers_.push(*timer, now_ns() + timer->period_ns);
      run_callback(timer->where, [&] {
        running_interval_ = timer.get();
        const AtExit end([this] { running_interval_ = nullptr; });
        call_kept(*timer, timer->callback);
      });
    }
  }
}

void Core::run_tasks(TaskKind kind) {
  const bool repeats = kind == TaskKind::idle || kind == TaskKind::prepare || kind == TaskKind::check;
  auto& [tasks, round] = queue_of(kind);
  for (++round; may_run_more() && !tasks.empty() && tasks.front()->round != round;) {
    const Ref<Task> task(tasks.front());
    if (repeats) {
      task->round = round;
      tasks.push_back(tasks.pop_front());
      run_kept_callback(*task, task->where, task->callback);
    } else {
      run_once(*task);
    }
  }
}

[[gnu::noinline]] void Core::run_once(Task& task) {
  run_callback(task.where, [&] {
    Callback callback = std::move(task.callback);
    task.close();
    callback();
  });
}

void Core::announce(Phase phase) {
  publish(status_.phase, phase);
  mark_phase(static_cast<std::uint64_t>(phase));
}

void Core::enter(Phase phase, std::uint64_t now) {
  announce(phase);
  start_timing(phase, now);
}

void Core::start_timing(Phase phase, std::uint64_t now) {
  PhaseStats& ended = phase_stats_[static_cast<std::size_t>(std::exchange(timed_phase_, phase))];
  const Duration stay(now - std::exchange(timed_since_ns_, now));
  ended.total += stay;
  ended.longest = std::max(ended.longest, stay);
}

void Core::report_depth(Queue queue) {
  const auto index = static_cast<std::size_t>(queue);
  if (std::exchange(reported_depths_[index], depth(queue)) != depth(queue)) mark_depth(depth(queue), index);
}

LoopStats Core::stats() const {
  LoopStats stats{status_.iterations,     status_.callbacks_run, status_.ticks_run,
                  status_.microtasks_run, phase_stats_,          status_.depths};
  PhaseStats& present = stats.phases[static_cast<std::size_t>(timed_phase_)];
  const Duration stay(now_ns() - timed_since_ns_);
  present.total += stay;
  present.longest = std::max(present.longest, stay);
  return stats;
}

}  // namespace loopcore::detail
