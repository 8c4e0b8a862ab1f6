// The inside of a Loop.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>

#include "loopcore/internal/block_cache.hpp"
#include "loopcore/internal/markers.hpp"
#include "loopcore/internal/reactor.hpp"
#include "loopcore/internal/registry.hpp"
#include "loopcore/internal/ring.hpp"
#include "loopcore/internal/task.hpp"
#include "loopcore/internal/timer_heap.hpp"
#include "loopcore/loop.hpp"
#include "loopcore/promise.hpp"

namespace loopcore::detail {

class Mailbox;

template <class Signature>
Function<Signature>&& non_empty(Function<Signature>&& callback) {
  if (!callback) throw std::invalid_argument("loopcore: the callback is empty");
  return std::move(callback);
}

/// Calls a callback that stays in `slot` between calls. It may replace itself, or close its `owner`.
template <class Slot, class... Args>
void call_kept(Resource& owner, Slot& slot, Args&&... args) {
  Slot callback = std::exchange(slot, {});
  const AtExit put_back([&] {
    if (owner.is_open() && !slot) slot = std::move(callback);
  });
  callback(std::forward<Args>(args)...);
}

class Core {
 public:
  Core(Loop& loop, LoopOptions options);
  static Core& current();
  static Core* current_if_any();
  void close_everything();

  bool run(RunMode mode);
  void stop() { stopping_ = true; }
  bool is_alive() const { return status_.referenced != 0 || has_jobs(); }
  void on_uncaught(Function<void(std::exception_ptr)> handler) { on_uncaught_ = std::move(handler); }
  LoopStats stats() const;

  Task* schedule(TaskKind kind, Callback&& callback, Location where, Duration delay = {});
  void unschedule(Task& task);
  /// For the nextTick queue and the microtask queue.
  void queue_job(Queue queue, Callback&& callback, Location where);
  /// Reports it after the drain, unless it has been given a handler by then.
  void track_rejection(PromiseCore& promise) { rejections_.push_back(Ref(&promise)); }

  /// Runs one callback of the present phase, and then the ticks and microtasks.
  template <class F>
  void run_callback(Location where, F&& callback) {
    --budget_;
    ++phase_stats_[static_cast<std::size_t>(timed_phase_)].callbacks;
    add(status_.callbacks_run);
    mark_callback(where.line(), word_of(where.file_name()), word_of(where.function_name()));
    const AtExit end([] { mark_callback_end(); });
    run_guarded(where, callback);
    if (has_jobs()) drain();
  }

  template <class Slot, class... Args>
  void run_kept_callback(Resource& owner, Location where, Slot& slot, Args&&... args) {
    run_callback(where, [&] { call_kept(owner, slot, std::forward<Args>(args)...); });
  }

  /// Whether the cap allows this phase another callback.
  bool may_run_more() const { return budget_ > 0; }

  Loop& loop() { return loop_; }
  Reactor& reactor() { return reactor_; }
  PublishedLoop& status() { return status_; }
  std::uint32_t& depth(Queue queue) { return status_.depths[static_cast<std::size_t>(queue)]; }
  /// Shared by all streams, each of which hands on what it reads before the next one reads.
  std::span<char> read_buffer() { return read_buffer_; }

  Mailbox* mailbox = nullptr;  ///< null until the loop first uses the pool

 private:
  struct QueuedJob {
    Callback callback;
    Location where;
  };

  /// Makes this the thread's loop for as long as it lives.
  struct ThreadClaim {
    explicit ThreadClaim(Core& core);
    ThreadClaim(const ThreadClaim&) = delete;
    ~ThreadClaim();
  };

  void iterate(RunMode mode);
  void run_timers();
  void run_pending();
  void run_idle();
  void run_prepare();
  void poll(int timeout_ms);
  void run_check();
  void run_closing();
  int poll_timeout_ms();
  void run_tasks(TaskKind kind);
  void run_once(Task& task);

  void announce(Phase phase);
  void enter(Phase phase, std::uint64_t now);
  void start_timing(Phase phase, std::uint64_t now);
  void report_depth(Queue queue);

  bool has_jobs() const { return !ticks_.empty() || !microtasks_.empty() || !rejections_.empty(); }
  void drain();
  void run_jobs(Ring<QueuedJob>& jobs, Queue queue, std::uint64_t& count);
  void report_uncaught(const std::exception_ptr& exception);

  template <class F>
  void run_guarded(Location where, F& callback) {
    status_.running.set(where);
    try {
      callback();
    } catch (...) {
      report_uncaught(std::current_exception());
    }
    status_.running.set({});
  }

  TaskQueue& queue_of(TaskKind kind) { return queues_[static_cast<std::size_t>(kind)]; }
  bool has_tasks(TaskKind kind) { return !queue_of(kind).tasks.empty(); }
  void publish_queue(TaskKind kind);

  Loop& loop_;
  ThreadClaim claim_{*this};
  BlockCache blocks_;
  Reactor reactor_;
  PublishedLoop status_{reactor_.fd()};

  TimerHeap timers_;
  Task* running_interval_ = nullptr;
  std::array<TaskQueue, static_cast<std::size_t>(TaskKind::timeout)> queues_;
  Ring<QueuedJob> ticks_;
  Ring<QueuedJob> microtasks_;
  Ring<Ref<PromiseCore>> rejections_;
  Function<void(std::exception_ptr)> on_uncaught_;

  const std::int64_t cap_;
  std::int64_t budget_ = 0;
  bool running_ = false;
  bool stopping_ = false;

  Phase timed_phase_ = Phase::startup;
  std::uint64_t timed_since_ns_ = status_.last_poll_ns;
  decltype(LoopStats::phases) phase_stats_{};
  decltype(LoopStats::depths) reported_depths_{};

  std::array<char, 64 << 10> read_buffer_;
};

}  // namespace loopcore::detail
