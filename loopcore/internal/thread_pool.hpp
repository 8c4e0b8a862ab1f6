#pragma once

#include <condition_variable>
#include <mutex>

#include "loopcore/internal/mailbox.hpp"
#include "loopcore/internal/registry.hpp"
#include "loopcore/journal.hpp"

namespace loopcore::detail {

/// The size that a value of UV_THREADPOOL_SIZE, or null, asks for.
std::uint32_t pool_size_for(const char* setting);

class ThreadPool {
 public:
  static ThreadPool& instance();

  /// Starts the threads, the first time.
  void start();
  void submit(Job& job);
  /// Moves a job that is still queued to its mailbox.
  bool cancel(Job& job);
  void collect(Mailbox& mailbox, List<Job>& into);
  /// Takes back all of a loop's jobs, and waits for those that are running.
  void recall(Mailbox& mailbox, List<Job>& into);

  PoolStats stats();
  PoolStatus status();
  journal::PoolJobs jobs();

 private:
  void serve();
  List<Job>& queue_of(const Job& job) { return job.kind.slow_io ? slow_queue_ : queue_; }
  List<Job>* next_queue();
  void withdraw(Job& job);
  void publish_queues();

  std::once_flag started_;
  std::mutex mutex_;
  std::condition_variable job_queued_;
  std::condition_variable job_finished_;
  List<Job> queue_;
  List<Job> slow_queue_;
  List<Job> running_;
  PoolStatus& status_ = pool_status();
  PoolStats stats_;
};

}  // namespace loopcore::detail
