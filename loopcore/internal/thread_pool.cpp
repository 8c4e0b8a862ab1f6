#include "loopcore/internal/thread_pool.hpp"

#include <pthread.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "loopcore/internal/markers.hpp"

namespace loopcore::detail {
namespace {

constexpr std::uint32_t default_pool_size = 4;
constexpr long max_pool_size = 1024;

void count_by_kind(const List<Job>& jobs, std::vector<loopscope::trace::JobCount>& counts) {
  for (const Job* job = jobs.front(); job; job = job->next) {
    const auto found = std::ranges::find(counts, job->kind.name, &loopscope::trace::JobCount::kind);
    ++(found != counts.end() ? *found : counts.emplace_back(loopscope::trace::JobCount{job->kind.name}))
          .count;
  }
}

}  // namespace

std::uint32_t pool_size_for(const char* setting) {
  if (!setting) return default_pool_size;
  char* end = nullptr;
  const long size = std::strtol(setting, &end, 10);
  return end == setting ? default_pool_size : std::clamp(size, 1L, max_pool_size);
}

ThreadPool& ThreadPool::instance() {
  static auto* const pool = new ThreadPool;  // Never destroyed, so that a stuck job cannot hold up an exit.
  return *pool;
}

void ThreadPool::start() {
  std::call_once(started_, [this] {
    // The threads inherit a full mask, so no signal interrupts a job.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const AtExit restore([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
    const std::lock_guard lock(mutex_);
    for (const auto size = pool_size_for(std::getenv("UV_THREADPOOL_SIZE")); status_.size < size;) {
      std::thread thread([this] { serve(); });
      pthread_setname_np(thread.native_handle(), "loopcore-pool");
      thread.detach();
      add(status_.size);
    }
  });
}

void ThreadPool::submit(Job& job) {
  mark_job_submit(word_of(&job), job.kind.slow_io, word_of(job.kind.name));
  job.submitted_ns = now_ns();
  {
    const std::lock_guard lock(mutex_);
    queue_of(job).push_back(job);
    publish_queues();
    if (status_.busy + status_.queued >= (job.kind.slow_io ? (status_.size + 1) / 2 : status_.size))
      note(Marker::job_origin, job.where.line(), word_of(job.where.file_name()),
           word_of(job.where.function_name()));
  }
  job_queued_.notify_one();
}

List<Job>* ThreadPool::next_queue() {
  const bool slow_may_run = !slow_queue_.empty() && status_.slow_io_running < (status_.size + 1) / 2;
  if (queue_.empty()) return slow_may_run ? &slow_queue_ : nullptr;
  return slow_may_run && slow_queue_.front()->submitted_ns < queue_.front()->submitted_ns ? &slow_queue_
                                                                                          : &queue_;
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    job_queued_.wait(lock, [this] { return next_queue() != nullptr; });
    Job& job = next_queue()->pop_front();
    job.stage = Job::Stage::running;
    running_.push_back(job);
    add(status_.slow_io_running, job.kind.slow_io);
    publish_queues();
    // A slow job that was held back has used up its notification.
    const bool frees_slow_job = !slow_queue_.empty() && next_queue();
    lock.unlock();
    if (frees_slow_job) job_queued_.notify_one();

    const std::uint64_t started_ns = now_ns();
    mark_job_start(word_of(&job));
    job.work();
    mark_job_finish();
    const Duration ran(now_ns() - started_ns);

    lock.lock();
    const Duration waited(started_ns - job.submitted_ns);
    ++stats_.finished;
    stats_.total_wait += waited;
    stats_.longest_wait = std::max(stats_.longest_wait, waited);
    stats_.total_run += ran;
    job.stage = Job::Stage::finished;
    running_.remove(job);
    add(status_.slow_io_running, -int{job.kind.slow_io});
    publish_queues();
    job.mailbox->arrived.push_back(job);
    job_finished_.notify_all();
    if (job.mailbox->arrived.size() > 1) continue;
    const auto event_fd = job.mailbox->event_fd;
    lock.unlock();
    eventfd_write(event_fd->get(), 1);
    lock.lock();
  }
}

void ThreadPool::withdraw(Job& job) {
  queue_of(job).remove(job);
  job.stage = Job::Stage::cancelled;
  job.mailbox->arrived.push_back(job);
  ++stats_.cancelled;
  publish_queues();
}

bool ThreadPool::cancel(Job& job) {
  const std::lock_guard lock(mutex_);
  if (job.stage != Job::Stage::queued) return false;
  withdraw(job);
  job.mailbox->notify();
  return true;
}

void ThreadPool::collect(Mailbox& mailbox, List<Job>& into) {
  const std::lock_guard lock(mutex_);
  into.splice(mailbox.arrived);
}

void ThreadPool::recall(Mailbox& mailbox, List<Job>& into) {
  std::unique_lock lock(mutex_);
  for (const List<Job>* queue : {&queue_, &slow_queue_}) {
    for (Job* next = queue->front(); next;) {
      Job& job = *std::exchange(next, next->next);
      if (job.mailbox == &mailbox) withdraw(job);
    }
  }
  job_finished_.wait(lock, [&] {
    const Job* job = running_.front();
    while (job && job->mailbox != &mailbox) job = job->next;
    return job == nullptr;
  });
  into.splice(mailbox.arrived);
}

void ThreadPool::publish_queues() {
  publish(status_.busy, running_.size());
  publish(status_.queued, queue_.size() + slow_queue_.size());
  publish(status_.slow_io_queued, slow_queue_.size());
  const auto oldest = [](const List<Job>& jobs) {
    return jobs.empty() ? UINT64_MAX : jobs.front()->submitted_ns;
  };
  publish(status_.oldest_submitted_ns,
          status_.queued == 0 ? 0 : std::min(oldest(queue_), oldest(slow_queue_)));
}

PoolStats ThreadPool::stats() {
  const std::lock_guard lock(mutex_);
  PoolStats stats = stats_;
  stats.size = status_.size;
  stats.busy = status_.busy;
  stats.queued = status_.queued;
  return stats;
}

PoolStatus ThreadPool::status() {
  const std::lock_guard lock(mutex_);
  return status_;
}

journal::PoolJobs ThreadPool::jobs() {
  journal::PoolJobs counts;
  const std::lock_guard lock(mutex_);
  count_by_kind(queue_, counts.waiting);
  count_by_kind(slow_queue_, counts.waiting);
  count_by_kind(running_, counts.running);
  return counts;
}

}  // namespace loopcore::detail
